"""What is particular to Jellyfin. `test_contract.py` has the rest."""

import subprocess
import time

import pytest
from sqlalchemy import select

from segue.core.errors import Invalid
from segue.sources.connections.tables import connections
from segue.sources.servers.jellyfin.client import Jellyfin
from segue.sources.servers.jellyfin.routes import JellyfinLogin
from tests.harness.loopback import Asked
from tests.harness.service import SEGUE, ok, refusal
from tests.sources.scrobbles.scrobbling import listen, submit
from tests.sources.servers.jellyfin import ALBUM, check, description
from tests.sources.servers.servers import PASSWORD, by_title, connect, sync


def signed_in(server):
    client = Jellyfin(server.url, "ana", {"password": PASSWORD, "device": "test"}, trusted=True)
    client.sign_in()
    return client


def test_each_user_has_their_own_activity_and_private_playlists(service, jellyfin):
    a, b = jellyfin.add("a"), jellyfin.add("b", number=2)
    jellyfin.favourite(a)
    jellyfin.activity["bo", b] = {
        "PlayCount": 2,
        "Rating": 1,
        "LastPlayedDate": "2024-05-01T10:00:00.1234567Z",
    }
    connect(service, jellyfin)
    command = [SEGUE, "connect", "jellyfin", "bo", f"{jellyfin.url}/web/#/home.html"]
    subprocess.run(command, input=b"\n", env=service.env, check=True, capture_output=True)
    service.settle()

    assert (by_title(service, "explicit"), by_title(service, "explicit", "bo")) == ({"a": 5}, {"b": 1})
    assert (by_title(service, "plays"), by_title(service, "plays", "bo")) == ({}, {"b": 2})
    made = [item for item in jellyfin.items.values() if item["Type"] == "Playlist"]
    assert {(item["owner"], item["public"]) for item in made} == {("ana", False), ("bo", False)}
    kept = f"{service.sql(select(connections))} {service.log}"
    assert not any(secret in kept for secret in (PASSWORD, *jellyfin.sessions.values()))


def test_only_the_token_is_kept(jellyfin):
    assert PASSWORD not in signed_in(jellyfin).credential.values()


def test_nothing_but_an_own_playlist_can_be_deleted(jellyfin):
    client, song = signed_in(jellyfin), jellyfin.add("a")
    public = jellyfin.add_playlist("Daily mix (Segue)", [song], owner="bo", public=True)
    assert client.playlists() == []
    for item in (song, ALBUM, public, f"../Items/{song}", ""):
        with pytest.raises(Invalid):
            client.delete_playlist(item)
    assert jellyfin.items.keys() == {song, public, ALBUM}


def test_skips_are_not_plays_for_a_listener_who_scrobbles(service, jellyfin):
    heard, skipped = jellyfin.add("heard"), jellyfin.add("skipped", number=2)
    jellyfin.play(heard, 10)
    connect(service, jellyfin)
    jellyfin.play(heard, 13)
    jellyfin.play(skipped, 4)
    now = int(time.time())
    ok(submit(service.client(service.new_key(user="ana")), listen("heard", now - 900), listen("heard", now)))
    for _ in range(2):
        sync(service, kind="jellyfin")
        assert by_title(service, "plays") == {"heard": 12}


def test_a_listener_can_have_both_kinds_of_server(service, jellyfin, navidrome):
    jellyfin.play(jellyfin.add("a"), 2)
    navidrome.play(navidrome.add("a"), 3)
    connect(service, navidrome)
    assert connect(service, jellyfin)["added"] == 0
    assert by_title(service, "plays") == {"a": 5}
    ok(service.delete("/users/ana/connections/subsonic"))
    assert [(one["kind"], one["songs"]) for one in service.items("/users/ana/connections")] == [
        ("jellyfin", 1)
    ]


def test_a_wrong_address_and_a_revoked_token_are_named(sqlite_service, jellyfin, navidrome):
    login = {"url": navidrome.url, "username": "ana", "password": PASSWORD}
    assert "as Jellyfin does" in refusal(
        sqlite_service.put("/users/ana/connections/jellyfin", json=login), 422
    )
    connect(sqlite_service, jellyfin)
    jellyfin.sessions.clear()
    assert "Connect again" in sync(sqlite_service, "failed", "jellyfin")


@pytest.mark.parametrize(
    "typed", ["http://tv.lan/jellyfin/", "http://tv.lan/jellyfin/web/index.html#!/music"]
)
def test_an_address_is_taken_as_people_copy_it(typed):
    assert JellyfinLogin(url=typed, username="ana").url == "http://tv.lan/jellyfin"


@pytest.mark.skipif(not description(), reason="JELLYFIN_OPENAPI names no copy of Jellyfin's API description.")
@pytest.mark.parametrize(
    ("query", "reply"),
    [
        ({"limt": ["1"]}, {}),
        ({"fields": ["Tempo"]}, {}),
        ({}, {"Items": [{"Title": "a"}]}),
        ({}, {"Items": [{"Name": 1}]}),
    ],
)
def test_the_description_refuses_what_jellyfin_does_not_have(query, reply):
    check(Asked("/Items", {"limit": ["1"]}, None, b"", 0, "GET"), {"Items": [{"Name": "a"}]})
    with pytest.raises(Exception, match=r"limt|Tempo|Title|1 is not"):
        check(Asked("/Items", query, None, b"", 0, "GET"), reply)
