"""Jobs, keys, folders and connections."""

import pytest
from playwright.sync_api import expect

from segue.sources.playlist_files import PERMIT
from segue.sources.scans.folders import LIST_FILE
from tests.harness.servers import eventually
from tests.harness.service import ok, refusal
from tests.sources.fetching.hosts import CLIP
from tests.sources.scrobbles.scrobbling import listen, submit
from tests.sources.servers.kinds import Jellyfin
from tests.sources.servers.servers import PASSWORD


@pytest.fixture
def music(service, tmp_path):
    """A folder that the service may scan."""
    (service.data_dir / LIST_FILE).write_text(str(tmp_path.resolve()))
    yield tmp_path.resolve()
    (service.data_dir / LIST_FILE).unlink()


def test_a_failed_job_says_why_and_is_retried(service, visit, host):
    service.add_song("s1", audio_url=f"{host.url}/clip")
    visitor = visit()
    page = visitor.open("jobs")
    row = page.get_by_role("row").filter(has_text="Analyse url")
    expect(row).to_contain_text("404 Not Found")
    expect(row.get_by_role("link", name="s1")).to_be_visible()

    host.answers["/clip"] = CLIP
    row.get_by_role("button", name="Retry").press("Enter")
    expect(row).to_contain_text("succeeded")
    expect(row).to_be_focused()
    assert service.json("/songs/s1")["analysis"] == "done"
    page.get_by_role("radio", name="Failed").check()
    expect(page.get_by_text("No failed jobs")).to_be_visible()


def test_a_key_is_shown_once_and_revoked_only_when_confirmed(service, visit):
    visitor = visit()
    page = visitor.open("keys")
    page.get_by_label("Name").fill("phone")
    page.get_by_label("Only for listener").fill("ana ")
    visitor.button("Make key").click()
    key = page.get_by_role("textbox", name="New key").input_value()
    page.reload()

    visitor.button("Revoke phone").click()
    page.keyboard.press("Escape")
    assert key not in page.content()
    assert ok(service.client(key).get("/keys/current"))["user"] == "ana"
    visitor.button("Revoke phone").click()
    visitor.button("Revoke").click()
    expect(page.get_by_text("No keys but the admin key")).to_be_visible()
    refusal(service.client(key).get("/keys/current"), 401)


def test_a_scrobbler_works_with_the_address_and_token_shown(service, visit):
    service.add_song("s1", artist="Duo", title="Heard")
    service.play("ana", "s1")
    visitor = visit()
    page = visitor.open("listeners/ana/connections")
    visitor.button("Make a token").click()
    assert page.get_by_role("textbox", name="Scrobble address").input_value() == f"{service.url}/1/"
    page.locator(".card", has_text="Scrobbling").get_by_label("Player").select_option("Web Scrobbler")
    address = page.get_by_role("textbox", name="Scrobble address")
    expect(address).to_have_value(f"{service.url}/1/submit-listens")
    visitor.button("Make a plugin token").click()
    for_plugin = service.client(page.get_by_role("textbox", name="Plugin token").input_value())
    assert ok(for_plugin.get("/keys/current")).items() >= {"scope": "read", "user": "ana"}.items()
    token = page.get_by_role("textbox", name="Token", exact=True).input_value()
    ok(submit(service.client(token), listen("Heard", artist="Duo")))
    assert service.play_counts("ana") == {"s1": 2}


def test_a_connection_is_checked_kept_and_forgotten(service, visit, host):
    service.play("ana", "s1")
    host.answers["/1/validate-token"] = lambda request: {
        "code": 200,
        "valid": request.headers["Authorization"] == "Token right",
        "user_name": "ana-there",
    }
    visitor = visit()
    visitor.expects(422)
    relay = visitor.open("listeners/ana/connections").locator(".card", has_text="ListenBrainz relay")
    relay.get_by_label("Address").fill(host.url)
    relay.get_by_label("token").fill("wrong")
    relay.get_by_role("button", name="Connect").click()
    expect(relay.get_by_role("alert")).to_contain_text("token")

    relay.get_by_label("token").fill("right")
    relay.get_by_role("button", name="Connect").click()
    expect(relay).to_contain_text(f"connected ana-there · {host.url}")
    host.answers["/1/submit-listens"] = (401, {})
    ok(submit(service.client(service.new_key("write", "ana")), listen("Heard")))
    eventually(lambda: service.items("/users/ana/connections")[0]["state"] == "stopped")
    visitor.page.reload()
    expect(relay).to_contain_text("stopped")
    expect(relay.get_by_label("Address")).to_have_value(host.url)
    relay.get_by_role("button", name="Disconnect").click()
    expect(visitor.page.get_by_role("dialog")).to_contain_text(
        "1 listen still waiting will never be passed on"
    )
    visitor.answer("Disconnect")
    expect(relay).to_contain_text("Not connected")
    assert service.items("/users/ana/connections") == []


def test_a_new_listener_connects_a_subsonic_server(service, visit, supysonic):
    supysonic.add("a", "b")
    supysonic.call("star", id=supysonic.ids()["a"])
    visitor = visit()
    visitor.expects(404)  # The listener does not exist until the connection does.
    page = visitor.open("")
    visitor.button("Connect a player").click()
    page.keyboard.type("ana\n")
    expect(page.get_by_text("A new listener")).to_be_visible()

    card = page.locator(".card", has_text="Subsonic server")
    for label, value in {"Server address": supysonic.url, "User name": "ana", "Password": PASSWORD}.items():
        card.get_by_label(label).fill(value)
    page.keyboard.press("Enter")
    expect(card).to_contain_text("Added: 2")
    expect(page.get_by_text("1 rating")).to_be_visible()
    expect(card.get_by_label("Password")).to_have_value("")
    service.settle()


def test_a_jellyfin_server_is_connected(service, visit):
    service.play("ana", "s1")
    card = visit().open("listeners/ana/connections").locator(".card", has_text="Jellyfin server")
    with Jellyfin() as server:
        server.add("a")
        for label, value in {"Server address": server.url, "User name": "ana ", "Password": PASSWORD}.items():
            card.get_by_label(label).fill(value)
        card.get_by_role("button", name="Connect").click()
        expect(card).to_contain_text("Added: 1")
        service.settle()


def test_mixes_are_kept_in_a_playlist_folder(service, visit, music):
    (music / "clip.wav").write_bytes(CLIP)
    service.finish(service.post("/scans", json={}))
    service.play("ana", service.items("/songs")[0]["id"])
    (music / PERMIT).touch()
    card = visit().open("listeners/ana/connections").locator(".card", has_text="Playlist folder")
    card.get_by_label("Folder").fill(str(music))
    card.get_by_label("change their start").fill(f"{music} = /player")
    card.get_by_role("button", name="Connect").click()
    eventually(lambda: any("/player/clip.wav" in path.read_text() for path in music.glob("*.m3u")))
    service.settle()


def test_a_music_folder_is_scanned(service, visit, music):
    (music / "clip.wav").write_bytes(CLIP)
    visitor = visit()
    page = visitor.open("add")
    visitor.button(f"Scan {music}").click()
    expect(page.locator(".tasks").first).to_contain_text("Files: 1")
    assert service.json("/status")["analysed"] == 1
