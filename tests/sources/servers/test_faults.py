"""Servers that are old, odd, busy or down, and logins that are wrong."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from sqlalchemy import update
from supysonic.api.exceptions import Forbidden
from supysonic.db import Track

from segue.cli.client import segment
from segue.core.errors import Invalid
from segue.sources.connections.tables import connections
from segue.sources.servers.audio import download
from segue.sources.servers.subsonic.client import Subsonic, token
from segue.sources.servers.subsonic.library import read_tracks
from segue.sources.servers.subsonic.routes import SubsonicLogin
from segue.sources.servers.tracks import collect
from tests.harness.servers import eventually, free_port
from tests.harness.service import ok, refusal
from tests.sources.servers.servers import (
    PASSWORD,
    SUBSONIC,
    connect,
    failure,
    settled,
    songs_by_title,
    sync,
    track,
)

XML_ERROR = b'<subsonic-response xmlns="http://subsonic.org/restapi"><error code="%d"/></subsonic-response>'


def client_of(server, **credential):
    return Subsonic(server.url, "ana", credential or {"password": PASSWORD}, trusted=True)


def titles_listed(server):
    return sorted(
        found.tags["title"] for found in collect(server.url, client_of(server).tracks(), lambda _: None)
    )


def test_the_token_is_the_specifications():
    assert token("sesame", "c19b2d") == "26719a1196d2a940705a59634eb18eab"


def test_the_password_is_sent_only_to_a_server_that_takes_no_token(stand_in):
    client_of(stand_in).sign_in()
    client_of(stand_in, api_key="the-key").sign_in()
    with pytest.raises(Invalid, match="username and password"):
        client_of(stand_in, password="wrong").sign_in()
    assert not any("p" in query for query in stand_in.called("ping"))
    assert len({query["s"] for query in stand_in.called("ping") if "s" in query}) == 2

    stand_in.faults["ping"] = lambda query: {} if "p" in query else failure(41)
    client_of(stand_in).sign_in()
    assert stand_in.called("ping")[-1]["p"] == f"enc:{PASSWORD.encode().hex()}"
    with pytest.raises(Invalid, match="no API keys"):
        client_of(stand_in, api_key="the-key").sign_in()


def test_an_older_server_is_called_in_its_own_version(stand_in):
    stand_in.faults["ping"] = lambda query: (
        None if query["v"] == "1.15.0" else failure(30) | {"version": "1.15.0"}
    )
    client_of(stand_in).sign_in()


def test_an_error_that_quotes_the_request_gives_nothing_away(stand_in):
    stand_in.faults["ping"] = lambda query: failure(0, f"Could not serve {query['t']} for {PASSWORD}")
    with pytest.raises(Invalid, match=r"Could not serve \*\*\* for \*\*\*"):
        client_of(stand_in).sign_in()


@pytest.mark.parametrize(
    "search",
    [
        lambda query: None,
        lambda query: {"searchResult3": {}},
        lambda query: failure(10),
        lambda query: {"searchResult3": {"song": track("0", "0")}},
    ],
    ids=["short pages", "finds nothing", "wants a query", "ignores the offset"],
)
def test_the_whole_library_is_listed(stand_in, search):
    stand_in.tracks = [track(i, str(i)) for i in range(7)] + [track("film", "film", isVideo=True)]
    stand_in.page_size, stand_in.faults["search3"] = 3, search
    assert titles_listed(stand_in) == list("0123456")


anything = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=9) | st.just([{}])
fields = ["title", "artist", "album", "duration", "year", "playCount", "played", "userRating", "size"]
fields += ["artists", "genre", "genres", "moods", "isrc", "bpm", "track", "contributors", "albumArtists"]


@given(st.dictionaries(st.sampled_from(fields), anything))
def test_any_song_entry_gives_a_track_that_can_be_stored(entry):
    (found,) = read_tracks([entry | {"id": "1"}], {})
    assert 0 <= found.rating <= 5
    assert 0 <= found.plays < 2**63
    assert r"\x00" not in repr(found).replace("\\\\", "")


@pytest.mark.parametrize(
    "typed", ["http://Music.lan/", " http://music.lan:80/rest/ ", "http://music.lan/app/#/album"]
)
def test_an_address_is_taken_as_people_copy_it(typed):
    assert SubsonicLogin(url=typed, api_key="k").url == "http://music.lan"


@pytest.mark.parametrize(
    "typed", ["music.lan:4533", "ftp://a", "http://", "http://u:p@a", "http://a:99999", "http://a?x"]
)
def test_an_address_that_cannot_be_right_is_refused(typed):
    with pytest.raises(ValidationError):
        SubsonicLogin(url=typed, api_key="k")


def test_a_login_is_checked_before_it_is_kept(sqlite_service, supysonic, stand_in):
    stand_in.faults["ping"] = lambda query: (
        301,
        {"Location": f"{supysonic.url}/rest/ping?t={query['t']}"},
        b"",
    )
    for changes, cause in [
        ({"password": "wrong"}, "username and password"),
        ({"password": None}, "either"),
        ({"url": f"{supysonic.url}/elsewhere"}, "does not answer as a Subsonic server"),
        ({"url": f"http://127.0.0.1:{free_port()}"}, "nothing listens there"),
        ({"url": stand_in.url.replace("http:", "https:")}, "does not speak HTTPS"),
        ({"url": stand_in.url}, f"redirects to '{supysonic.url}/rest/ping'"),
    ]:
        login = {"url": supysonic.url, "username": "ana", "password": PASSWORD} | changes
        assert cause in refusal(sqlite_service.put(SUBSONIC, json=login), 422)
    assert sqlite_service.items("/users/ana/connections") == []


def test_a_listener_reaches_only_listed_hosts_and_servers_that_an_admin_chose(sqlite_service, stand_in):
    service, stand_in.tracks = sqlite_service, [track("1", "a")]
    ana = service.client(service.new_key(user="ana"))
    assert connect(service, stand_in, client=ana)["songs"] == 1
    refusal(ana.get("/users/bo/connections"), 403)

    # The service lists 127.0.0.1, but not this name for it.
    stand_in.url, calls = f"http://localhost:{stand_in.server_port}", len(stand_in.calls)
    login = {"url": stand_in.url, "api_key": "the-key"}
    for client in (ana, service.client(service.new_key())):
        assert "not a public address" in refusal(client.put(SUBSONIC, json=login), 422)
    assert len(stand_in.calls) == calls
    connect(service, stand_in, "bo")
    assert settled(service, ana.put(SUBSONIC, json=login))["songs"] == 1
    refusal(ana.put(SUBSONIC, json=login | {"url": f"{stand_in.url}/other"}), 422)


def test_audio_is_streamed_where_downloads_are_off_and_waited_for_when_busy(stand_in, tmp_path):
    stand_in.faults["download"] = lambda query: (
        200,
        {"Content-Type": "text/xml; charset=utf-8"},
        XML_ERROR % 50,
    )
    busy = iter([(429, {"Retry-After": "0"}, b""), (200, {"Content-Length": 99}, b"cut short")])
    stand_in.faults["stream"] = lambda query: next(busy, None)
    stand_in.faults["ping"] = lambda query: {"openSubsonic": True}
    download(client_of(stand_in), "1", tmp_path / "audio")
    assert (tmp_path / "audio").read_bytes() == stand_in.audio
    assert stand_in.called("stream")[-1]["format"] == "raw"


def test_analysis_never_counts_as_a_play(sqlite_service, supysonic, monkeypatch):
    def refuse(**_):
        raise Forbidden

    supysonic.add("a")
    views = supysonic.server.app.view_functions
    monkeypatch.setitem(views, next(name for name in views if name.endswith("download_media")), refuse)
    connect(sqlite_service, supysonic)
    song = songs_by_title(sqlite_service)["a"]
    assert "would count a stream as a play" in song["analysis_error"]
    assert [found.play_count for found in Track.select()] == [0]
    assert sqlite_service.get(f"/songs/{segment(song['id'])}/audio").content.startswith(b"fLaC")


@pytest.mark.parametrize("hangs", ["before its answer", "in its answer"])
def test_a_hung_server_holds_up_no_other_request(sqlite_service, stand_in, hangs):
    service, stand_in.tracks, released = sqlite_service, [track("1", "a")], threading.Event()
    connect(service, stand_in)

    def body():
        released.wait()
        yield b"audio"

    stand_in.faults["download"] = lambda query: (
        200,
        {},
        body() if hangs == "in its answer" else b"".join(body()),
    )
    stand_in.calls.clear()
    with ThreadPoolExecutor(50) as pool:
        try:
            path = f"/songs/{segment(songs_by_title(service)['a']['id'])}/audio"
            playing = [pool.submit(service.get, path) for _ in range(50)]
            eventually(lambda: len(stand_in.called("download")) == 50)
            assert len(service.items("/songs")) == 1
            assert not any(request.done() for request in playing)
        finally:
            released.set()
    assert {request.result().content for request in playing} == {b"audio"}


def test_audio_that_could_not_be_had_is_tried_again(service, stand_in):
    stand_in.tracks = [track(name, name) for name in ("stale", "disk away", "broken", "good")]
    faults = {"stale": failure(70), "disk away": failure(0), "broken": (200, {}, b"not audio")}
    stand_in.faults["download"] = lambda query: faults.get(query["id"])
    connect(service, stand_in)

    def analyses():
        return {title: song["analysis"] for title, song in songs_by_title(service).items()}

    assert analyses() == {"stale": "failed", "disk away": "failed", "broken": "failed", "good": "done"}
    faults.clear()
    service.sql(update(connections).values(succeeded_at=1, due_at=1))
    eventually(lambda: analyses()["stale"] == analyses()["disk away"] == "done")
    assert analyses()["broken"] == "failed"
    sync(service)
    assert analyses()["broken"] == "done"


def test_a_server_that_stops_answering_is_not_asked_for_every_song(sqlite_service, stand_in):
    stand_in.tracks = [track(i, str(i)) for i in range(5)]
    stand_in.faults["download"] = lambda query: (502, {}, b"")
    stand_in.faults["ping"] = lambda query: (502, {}, b"") if stand_in.called("download") else None
    connect(sqlite_service, stand_in)
    assert sqlite_service.items("/users/ana/connections")[0]["state"] == "failing"
    assert len({query["id"] for query in stand_in.called("download")}) == 1

    stand_in.faults.clear()
    sync(sqlite_service)
    assert sqlite_service.items("/users/ana/connections")[0]["state"] == "ok"
    assert sqlite_service.json("/status")["analysed"] == 5


def test_erasing_a_listener_forgets_their_login(service, stand_in):
    connect(service, stand_in)
    ok(service.delete("/users/ana"))
    assert service.sql(connections.select()) == []


@given(st.sampled_from(["", "http://", "https://a", "http://[", "http://a:"]), st.text(st.characters()))
def test_any_text_is_refused_or_is_an_address_in_its_one_spelling(start, rest):
    """Schemathesis cannot try addresses, as the route would call them. Nothing is called here."""
    with suppress(ValidationError):
        url = SubsonicLogin(url=start + rest, api_key="k").url
        assert url.startswith(("http://", "https://")) and b"\0" not in url.encode()
