"""Ratings and rules: each lands on the song and the listener that were meant, and can be undone."""

from playwright.sync_api import expect

from tests.harness.service import ok
from tests.server.console.catalogue import fill_catalogue
from tests.server.console.visitor import TITLES


def ratings(service):
    return {item["song"]: item["rating"] for item in service.items("/users/ana/ratings") if item["explicit"]}


def test_a_dislike_takes_one_song_and_is_undone_in_place_or_from_another_tab(service, visit):
    fill_catalogue(service)
    first = service.json("/users/ana/recommendations")["items"][0]
    visitor = visit()
    page = visitor.open("listeners/ana")
    dislike, undo = (
        visitor.button(f"Dislike {first['title']}"),
        page.get_by_role("button", name="Undo: Disliked"),
    )

    dislike.hover()
    for click in (1, 2):
        page.mouse.down(click_count=click)
        page.mouse.up(click_count=click)
        expect(undo).to_be_focused()
    assert ratings(service) == {first["id"]: 1}
    page.keyboard.press("Enter")
    expect(page.locator(TITLES).first).to_have_text(first["title"])
    expect(page.locator(".songs li").first).to_be_focused()

    dislike.click()
    expect(undo).to_be_visible()
    visitor.link("History").click()
    expect(visitor.button(f"Rate {first['title']}")).to_have_text("★")
    page.keyboard.press("Control+z")
    expect(visitor.button(f"Rate {first['title']}")).to_have_count(0)
    assert ratings(service) == {}


def test_history_shows_only_ratings_that_were_given_and_saves_only_the_one_chosen(service, visit):
    fill_catalogue(service)
    ok(service.put("/users/ana/ratings/jazz-0", json={"rating": 4}))
    visitor = visit()
    page = visitor.open("listeners/ana/history")
    expect(page.locator(".songs .actions")).to_have_text(["★★★★", "Rate", "Rate"])

    visitor.button("Rate Jazz tune 0").press("Enter")
    for key in ("ArrowDown", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(visitor.button("Rate Jazz tune 0")).to_have_text("★★★")
    expect(visitor.button("Rate Jazz tune 0")).to_be_focused()
    assert ratings(service) == {"jazz-0": 3}
    visitor.button("Undo").click()
    expect(visitor.button("Rate Jazz tune 0")).to_have_text("★★★★")


def test_an_artist_is_blocked_from_a_list_and_rules_are_added_and_lifted(service, visit):
    fill_catalogue(service)
    first = service.json("/users/ana/recommendations")["items"][0]
    visitor = visit(service.new_key("write", "ana"))
    page = visitor.open("")
    visitor.button(f"More for {first['title']}").click()
    visitor.answer(f"Never play {first['artist']}")
    expect(page.locator(".songs .artist").get_by_text(first["artist"])).to_have_count(0)

    visitor.link("Rules").click()
    page.get_by_label("Never play").select_option("Genre")
    page.get_by_label("Name").fill("christmas")
    page.get_by_text("Except in some months").click()
    page.get_by_label("December").check()
    visitor.button("Add rule").click()
    expect(page.get_by_text("Except in December")).to_be_visible()
    seasonal = {"not_genre": ["christmas"], "except_months": [12]}
    assert service.json("/users/ana/rules")["rules"] == [{"not_artist": [first["artist"]]}, seasonal]

    visitor.button(f"Remove the rule for {first['artist']}").click()
    expect(page.locator(".lines li")).to_have_count(1)
    assert service.json("/users/ana/rules")["rules"] == [seasonal]


def test_a_search_opens_the_listener_and_never_a_look_alike(service, visit):
    for user in ("u720", "u7200", "u8"):
        service.play(user, "s1")
    page = visit().open("listeners")
    page.get_by_label("Search listeners").fill("u720 ")
    expect(page.locator(".people .title")).to_have_text(["u720", "u7200"])
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{service.url}/#/listeners/u720")
