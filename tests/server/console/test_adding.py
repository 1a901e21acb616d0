"""Bringing in files and histories, and what is said when that goes wrong."""

import json

from playwright.sync_api import expect
from sqlalchemy import update

from segue.audio.synthetic import synthetic_clip
from segue.jobs.tables import jobs
from tests.server.console.visitor import TITLES
from tests.sources.imports.sending import imported


def history(*titles, start):
    listens = (
        {"listened_at": start + 1000 * place, "track_metadata": {"artist_name": "Duo", "track_name": title}}
        for place, title in enumerate(titles)
    )
    return "\n".join(map(json.dumps, listens))


def test_a_dropped_folder_joins_the_songs_that_were_played(service, visit, tmp_path):
    imported(service, "plays", "user,song,plays\nana,one,3\nana,two,1")
    files = {"one.wav": synthetic_clip(0, 0, seconds=3), "disc 2/two.wav": synthetic_clip(1, 0, seconds=3)}
    (tmp_path / "disc 2").mkdir()
    for name, content in (files | {"cover.jpg": b"picture", "._one.wav": b"Finder's"}).items():
        (tmp_path / name).write_bytes(content)
    visitor = visit()
    page = visitor.open("add")

    # Playwright drags nothing in from outside the page, but the browser's own protocol does.
    zone, browser = page.get_by_label("Audio files").bounding_box(), visitor.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send(
            "Input.dispatchDragEvent", {"type": step, "x": zone["x"] + 9, "y": zone["y"] + 9, "data": data}
        )
    expect(page.locator(".tasks").first).to_have_text(
        "3 filesAdded the audio of 2 songs.Passed over 1 other file."
    )
    assert {song["id"]: song["has_audio"] for song in service.items("/songs")} == {"one": True, "two": True}


def test_histories_show_newest_first_and_their_unmatched_listens_are_matched(service, visit):
    service.add_song("s1", artist="Duo", title="Heard")
    visitor = visit()
    page = visitor.open("add")
    files = {
        "a.jsonl": history("Heard", "Herd", start=1_700_000_000),
        "b.jsonl": history("Last", start=1_700_009_000),
    }
    visitor.drop("One listener's history", *files.items())
    page.keyboard.type("ben \n")
    expect(page.get_by_text("No song fits 1 listen yet")).to_have_count(2)

    visitor.link("Match them").first.click()
    visitor.button("Match Herd").click()
    page.get_by_label("Search songs").fill("duo")
    visitor.answer("Heard")
    expect(page.locator(TITLES)).to_have_text(["Last"])
    assert service.play_counts("ben") == {"s1": 2}

    page.get_by_role("radio", name="Recent").check()
    expect(page.locator(TITLES)).to_have_text(["Last", "Herd", "Heard"])
    visitor.button("Delete this listen of Heard").click()
    visitor.answer("Delete")
    expect(page.locator(TITLES)).to_have_text(["Last", "Herd"])
    assert service.play_counts("ben") == {"s1": 1}

    row = visitor.open("jobs").get_by_role("row").filter(has_text="a.jsonl")
    expect(row.get_by_role("link", name="ben")).to_be_visible()


def test_a_task_outlasts_failed_polls_and_a_cancelled_one_says_what_it_kept(service, visit):
    visitor = visit()
    visitor.expects("ERR_FAILED")
    page = visitor.open("add")
    # The job is held open, since a real one may end before it is asked about.
    page.route(
        "**/imports/plays*", lambda route: route.fulfill(json=route.fetch().json() | {"state": "queued"})
    )
    page.route("**/jobs/*", lambda route: route.abort(), times=2)
    visitor.drop("A table of plays", ("plays.csv", "user,song\nana,s1"))
    expect(page.get_by_text("Imported: 1")).to_be_visible()

    service.sql(update(jobs).values(state="cancelled", result=None, done=2000, total=9000))
    row = visitor.open("jobs").get_by_role("row").filter(has_text="plays.csv")
    expect(row).to_contain_text("The first 2,000 of its 9,000 rows stay imported")
