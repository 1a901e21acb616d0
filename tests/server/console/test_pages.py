"""What holds on every page: text stays text, the policy binds, and it fits a phone."""

from urllib.parse import quote

import pytest
from playwright.sync_api import Error, expect

from segue.audio.synthetic import synthetic_clip
from tests.harness.service import ok, segment
from tests.server.console.catalogue import fill_catalogue
from tests.server.console.visitor import PHONE, TITLES

MARKUP = """<img src=x onerror=alert(1)>"'</a><b id=planted>"""
ODD_ID = f"a/b?c#d%2F {MARKUP} é" + "w" * 150
TABS = (
    "",
    "/compare",
    "/mixes",
    "/mixes/daily",
    "/history",
    "/history?show=played",
    "/rules",
    "/connections",
)


def test_names_stay_text_and_fit_a_phone(service, visit):
    for song in (ODD_ID, f"{ODD_ID} 2", f"{ODD_ID} 3"):
        service.add_song(song, artist=MARKUP, title=song, album=MARKUP, tags=[MARKUP], genres={"jazz": 1})
    service.play(ODD_ID, ODD_ID)
    ok(service.post("/keys", json={"name": MARKUP, "user": ODD_ID}))
    service.finish(service.upload(ODD_ID, synthetic_clip(0, seed=0)))
    ok(service.put(f"/users/{segment(ODD_ID)}/rules", json={"rules": [{"not_folder": [MARKUP]}]}))
    ok(service.put(f"/placements/{segment(ODD_ID)}", json={"boosts": [{"tag": MARKUP, "share": 0.1}]}))
    service.rebuild()
    described = service.json(f"/songs/{segment(ODD_ID)}")

    visitor, odd = visit(viewport=PHONE), quote(ODD_ID, safe="")
    views = ["overview", "songs", f"songs/{odd}", "listeners", "jobs", "keys", f"paths?from={odd}"]
    views += ["artists", f"artists/{described['artist_ids'][0]}", "albums", f"albums/{described['album_id']}"]
    views += ["placements", f"placements/{odd}", f"placements/{odd}?edit=1"]
    for view in views + [f"listeners/{odd}{tab}" for tab in TABS]:
        page = visitor.open(view)
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img[onerror], #planted, .failure").count() == 0, view
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], view

    visitor.open("songs").get_by_role("link", name=f"{ODD_ID} 2").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{ODD_ID} 2")


def test_an_id_that_browsers_treat_as_a_folder_reaches_no_other_route(visit):
    page = visit().open("songs/..")
    expect(page.locator("main")).to_contain_text('cannot put the id ".."')


def test_the_policy_stops_markup_and_inline_style(visit):
    visitor = visit(key=None)
    visitor.expects("TrustedHTML", "inline style")
    for path in ("/docs", "/"):
        policy = visitor.page.request.get(path).headers["content-security-policy"]
        assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(
            policy.split("; ")
        )
    visitor.page.goto("/")
    with pytest.raises(Error, match="TrustedHTML"):
        visitor.page.evaluate("document.body.innerHTML = '<b>markup</b>'")
    visitor.page.evaluate("document.body.setAttribute('style', 'display: none')")
    expect(visitor.page.locator("body")).to_have_css("display", "block")


def test_the_theme_follows_the_system_until_switched(visit):
    visitor = visit(color_scheme="dark")
    page = visitor.open("clip")

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    assert is_dark()
    visitor.button("Switch between light and dark").click()
    page.reload()
    assert not is_dark()


def test_an_unreachable_service_is_said_so_and_can_be_retried(visit):
    visitor = visit()
    visitor.expects("ERR_INTERNET_DISCONNECTED")
    page = visitor.open("clip")
    visitor.context.set_offline(True)
    page.get_by_role("link", name="Music").click()
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    visitor.context.set_offline(False)
    visitor.button("Try again").click()
    expect(page.get_by_text("No songs yet")).to_be_visible()


def test_narrow_keys_see_only_what_they_may_use(service, visit):
    fill_catalogue(service)
    listener, reader = visit(service.new_key("write", "ana")), visit(service.new_key("read"))
    page = listener.open("")
    expect(page.get_by_role("heading", level=1)).to_have_text("ana")
    expect(page.locator(".side nav a")).to_have_text(["For you", "Music", "Clip", "Jobs"])
    expect(page.get_by_role("button", name="Dislike").first).to_be_visible()
    expect(listener.open("keys").get_by_text("No such page")).to_be_visible()

    # A request that either key may not make would be logged as an error.
    for view in ["", "songs/jazz-1", "artists/Jazz band 0", "jobs", *(f"listeners/ana{tab}" for tab in TABS)]:
        listener.open(view)
        assert (
            reader.open(view)
            .locator("main button:not(.sleeve, .more, .copyable *)", has_not_text="Play")
            .count()
            == 0
        ), view


def test_back_returns_to_the_same_choices_page_and_place(service, visit):
    fill_catalogue(service)
    visitor = visit(viewport=PHONE)
    page = visitor.open("listeners/ana")
    visitor.link("Next up").click()
    page.get_by_label("Strategy").select_option("content")
    visitor.button("Show more").click()
    expect(page.locator(TITLES)).to_have_count(27)
    expect(page).to_have_title("Next up · ana · Segue")
    song = page.locator(TITLES).nth(22)
    song.focus()
    title, scrolled = song.inner_text(), page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(page).to_have_title(f"{title} · Segue")

    page.go_back()
    expect(song).to_be_focused()
    expect(page.get_by_label("Strategy")).to_have_value("content")
    assert page.evaluate("scrollY") == scrolled > 500


def test_reasons_and_comparisons_are_not_cut_off(service, visit):
    service.add_song("heard", artist="Duo", title="A title that is far too long for one line of a phone")
    service.add_song("unheard", artist="Duo", title="Short")
    service.play("ana", "heard")
    service.rebuild()
    visitor, is_cut = visit(viewport=PHONE), "(part) => part.scrollWidth > part.clientWidth"
    page = visitor.open("listeners/ana")
    expect(page.locator(".reason")).to_contain_text("of a phone")
    assert not page.locator(".reason").evaluate(is_cut)
    page.set_viewport_size({"width": 1024, "height": 768})
    assert not visitor.open("listeners/ana/compare").locator(".compare").evaluate(is_cut)


def test_a_message_names_no_route(visit):
    visitor = visit()
    visitor.expects(404)
    visitor.page.goto("/#/artists/nobody")
    expect(visitor.page.get_by_role("alert")).to_have_text("There is no artist 'nobody'.")


def test_the_reference_lists_every_route_and_tries_a_call(service, visit):
    page = visit(key=None).page
    page.goto("/docs")
    routes = [path for path, methods in service.json("/openapi.json")["paths"].items() for _ in methods]
    expect(page.locator(".opblock")).to_have_count(len(routes))

    page.get_by_role("button", name="Authorize", exact=True).click()
    page.get_by_label("auth-bearer-value").fill(service.key)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".close-modal").click()
    page.locator(".opblock-post [data-path='/keys']").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"key": "segue_')
    assert [key["name"] for key in service.items("/keys")] == ["phone"]
