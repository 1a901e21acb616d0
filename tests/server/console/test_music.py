"""Artists, albums, copies, paths, mixes of one's own, and placements."""

import pytest
from playwright.sync_api import expect

from tests.harness.servers import eventually
from tests.harness.service import ok
from tests.server.console.catalogue import fill_catalogue
from tests.server.console.visitor import TITLES
from tests.sources.playback.pictures import picture, with_cover
from tests.sources.scans.library import write_song


def test_an_artist_leads_to_an_album_with_its_cover_and_its_tracks_in_order(service, visit, tmp_path):
    for number, title in ((2, "Second"), (1, "First")):
        tags = {"artist": "Duo", "album": "Debut", "title": title, "tracknumber": str(number), "bpm": "96"}
        file = with_cover(write_song(tmp_path / f"{title}.flac", number, **tags), picture("red"))
        service.finish(service.upload(title, file.read_bytes()))
    visitor = visit(service.new_key("write", "ana"))
    page = visitor.open("artists")
    page.get_by_role("link", name="Duo").click()
    visitor.button("Never play this artist").click()
    eventually(lambda: service.json("/users/ana/rules")["rules"] == [{"not_artist": ["Duo"]}])

    page.get_by_role("link", name="Debut").click()
    expect(page.locator(TITLES)).to_have_text(["First", "Second"])
    expect(page.locator(".portrait img")).to_have_js_property("naturalWidth", 8)
    visitor.link("First").click()
    expect(page.locator(".details")).to_contain_text("Tempo96 bpm")


def test_songs_are_merged_split_and_joined_by_a_path(service, visit):
    fill_catalogue(service)
    service.rebuild()
    visitor = visit()
    page = visitor.open("songs/jazz-1")
    copies = page.locator(".card", has_text="Copies").locator(TITLES)

    def pick(title):
        page.get_by_role("dialog").get_by_label("Search songs").fill(title)
        visitor.answer(f"{title} ")

    visitor.button("Merge…").click()
    pick("Metal tune 13")
    expect(copies).to_have_text(["Metal tune 13"])
    visitor.button("Split").click()
    visitor.answer("Split")
    expect(copies).to_have_count(0)

    visitor.link("Path from here").click()
    visitor.button("Choose the last song").click()
    pick("Metal tune 12")
    path = service.json("/songs/jazz-1/path", to="metal-12", n=10)["items"]
    expect(page.locator(TITLES)).to_have_text([song["title"] for song in path])


def test_an_artist_is_merged_into_another(service, visit):
    for song, artist in {"s1": "Duo", "s2": "Le Duet"}.items():
        service.add_song(song, artist=artist, title=song)
    visitor = visit()
    page = visitor.open("artists/Le Duet")
    visitor.button("Merge…").click()
    visitor.answer("Duo")
    visitor.answer("Merge")
    expect(page.get_by_role("heading", level=1)).to_have_text("Duo")
    expect(page.locator(TITLES)).to_have_text(["s1", "s2"])


def test_a_mix_is_previewed_saved_and_edited_without_losing_what_the_api_set(service, visit):
    fill_catalogue(service)
    visitor = visit()
    page = visitor.open("listeners/ana/mixes")
    visitor.link("New mix").click()
    expect(page.locator(TITLES)).to_have_count(30)
    page.get_by_label("Genres", exact=True).fill("metal")
    expect(page.locator(".songs .genre")).to_have_text(["metal"] * 15)
    assert not any(mix["custom"] for mix in service.items("/users/ana/mixes"))
    page.get_by_label("Name").fill("Loud")
    visitor.button("Save mix").click()
    expect(page).to_have_title("Loud · ana · Segue")
    assert service.json("/users/ana/mixes/my-loud")["query"]["genre"] == ["metal"]

    query = {"genre": ["metal"], "exclude": ["jazz-4"], "released_before": "2031-05-06", "max_energy": 0.35}
    before = ok(service.put("/users/ana/mixes/my-loud", json={"name": "Loud", "query": query}))["query"]
    visitor.link("Edit").click()
    visitor.button("Remove metal").click()
    visitor.button("Save mix").click()
    expect(visitor.link("Edit")).to_be_visible()
    assert service.json("/users/ana/mixes/my-loud")["query"] == before | {"genre": []}


def test_a_placement_is_made_and_its_report_drawn(service, visit):
    fill_catalogue(service)
    visitor = visit()
    page = visitor.open("placements")
    visitor.link("New placement").click()
    page.get_by_label("Name", exact=True).fill("home")
    visitor.button("Add a variant").click()
    page.keyboard.type("bold")
    page.get_by_label("Share of listeners").fill("50")
    page.get_by_text("What differs").click()
    page.get_by_label("Shuffle").last.fill("30")
    visitor.button("Save placement").click()
    expect(page.get_by_text("No lists in this time")).to_be_visible()
    variants = [{"name": "bold", "share": 0.5, "options": {"shuffle": 0.3}}]
    assert service.json("/placements/home").items() >= {"options": {}, "variants": variants}.items()

    for number in range(12):
        shown = service.json(f"/users/u{number}/recommendations", placement="home")
        service.play(
            f"u{number}", *(song["id"] for song in shown["items"][: number % 3]), list_id=shown["list_id"]
        )
    report = service.json("/placements/home/report")["variants"]
    page.reload()
    expect(page.locator(".ranges dt")).to_have_text([variant["name"] for variant in report])
    shown = [float(text.split()[0]) for text in page.locator(".ranges dd").all_inner_texts()]
    assert shown == pytest.approx([variant["play_rate"] for variant in report], abs=0.01)
    page.get_by_label("Last day").fill("2001-01-01")
    expect(page.get_by_text("No lists in this time")).to_be_visible()
