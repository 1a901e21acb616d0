import pytest
from playwright.sync_api import expect

from tests.harness.servers import eventually
from tests.harness.service import ok
from tests.server.console.catalogue import add_playable
from tests.server.console.visitor import TITLES

PLAYING = ".player .about a"


def test_it_seeks_carries_on_across_views_and_passes_over_what_it_cannot_play(service, visit):
    add_playable(service, "one", "two", "three")
    visitor = visit()
    visitor.expects(404)
    page = visitor.open("songs")
    position = page.get_by_label("Position")

    visitor.button("Play one").press("Enter")
    expect(page.get_by_role("region", name="Player")).to_contain_text("1:00")
    for key in ("Alt+p", "Enter", "Alt+p"):
        page.keyboard.press(key)
    expect(visitor.button("Play one")).to_be_focused()
    position.fill("40")
    assert page.locator("audio").evaluate("(audio) => audio.currentTime") == pytest.approx(40)

    visitor.link("Jobs").click()
    ok(service.patch("/songs/two", json={"hidden": True}))
    position.fill("59.9")
    visitor.button("Play").click()
    expect(page.get_by_text("Cannot play two. It has been hidden.")).to_be_visible()
    expect(page.locator(PLAYING)).to_have_text("three")

    expect(visitor.open("songs").locator("button.sleeve")).to_have_count(2)
    mute = visit(ok(service.post("/keys", json={"audio": False}))["key"])
    assert mute.open("songs").locator("button.sleeve").count() == 0


def test_it_follows_a_dislike_a_remix_and_the_choice_of_radio(service, visit):
    add_playable(service, *"abcde")
    ok(
        service.put(
            "/users/ana/mixes/own", json={"query": {"n": 3, "artist": ["Artist a", "Artist b", "Artist c"]}}
        )
    )
    visitor = visit()
    page = visitor.open("listeners/ana/mixes/own")
    first, second, third = page.locator(TITLES).all_inner_texts()
    visitor.button("Play own").click()
    expect(page.locator(PLAYING)).to_have_text(first)
    visitor.button(f"Dislike {second}").click()
    expect(visitor.button(f"Dislike {second}")).to_have_count(0)
    visitor.button(f"Dislike {first}").click()
    expect(page.locator(PLAYING)).to_have_text(third)

    ok(service.put("/users/ana/mixes/own", json={"query": {"artist": ["Artist d"]}}))
    visitor.button("Remix own").click()
    expect(page.locator(TITLES)).to_have_text(["d"])
    visitor.button("Next").click()
    expect(page.locator(PLAYING)).to_have_text("d")

    visitor.button("Close the player").click()
    visitor.open("songs/e").get_by_role("radio", name="Radio").check()
    eventually(lambda: page.locator("audio").evaluate("(audio) => !audio.paused && audio.currentTime > 0"))
    expect(page.locator(PLAYING)).to_have_text(page.locator(TITLES).first.inner_text())
