import subprocess

import pytest

from segue.cli.client import segment
from tests.harness.service import SEGUE, ok
from tests.sources.servers.servers import PASSWORD, SUBSONIC, connect, failure, songs_by_title, sync, track

DAILY, DISCOVER, REDISCOVER = "Daily mix (Segue)", "Discover (Segue)", "Rediscover (Segue)"


def titles_in(service, mix):
    return [item["title"] for item in service.json(f"/users/ana/mixes/{mix}")["items"]]


def test_one_command_puts_the_mixes_in_the_player(service, supysonic):
    service.add_song("elsewhere", artist="Artist of a", title="not on the server")
    supysonic.add(*"abcde")
    supysonic.call("star", id=supysonic.ids()["a"])
    command = [SEGUE, "connect", "subsonic", "ana", supysonic.url]
    subprocess.run(command, input=f"{PASSWORD}\n".encode(), env=service.env, check=True, capture_output=True)
    service.settle()

    playlists = supysonic.playlists()
    assert playlists == {
        DAILY: titles_in(service, "daily"),
        DISCOVER: titles_in(service, "discover"),
        REDISCOVER: ["a"],
    }
    assert (sorted(playlists[DAILY]), sorted(playlists[DISCOVER])) == (list("abcde"), list("bcde"))

    supysonic.call("star", id=supysonic.ids()["b"])
    sync(service)
    assert sorted(supysonic.playlists()[DISCOVER]) == list("bcde")
    ok(service.post("/users/ana/mixes/discover/refresh"))
    service.settle()
    assert sorted(supysonic.playlists()[DISCOVER]) == list("cde")


def test_playlists_follow_their_mixes_and_no_other_is_touched(service, supysonic):
    supysonic.add(*"abc")
    ids = supysonic.ids()
    supysonic.call("createPlaylist", name=DAILY, songId=ids["c"])
    ((_, own),) = supysonic.playlist_ids()
    connect(service, supysonic)
    made = {name: found for name, found in supysonic.playlist_ids() if found != own}
    assert made.keys() == {DAILY, DISCOVER}

    # Another user's public copy carries the mark, and ana's login, an admin's, could change it.
    comment = supysonic.call("getPlaylist", id=made[DAILY])["playlist"]["comment"]
    supysonic.call("createPlaylist", "bo", name=DAILY, songId=ids["b"])
    ((_, copy),) = supysonic.playlist_ids("bo")
    supysonic.call("updatePlaylist", "bo", playlistId=copy, comment=comment, public="true")
    supysonic.call("deletePlaylist", id=made[DAILY])
    supysonic.call("updatePlaylist", playlistId=made[DISCOVER], name="Renamed")
    ok(service.put(f"/users/ana/ratings/{segment(songs_by_title(service)['a']['id'])}", json={"rating": 1}))
    assert sync(service)["playlists"] == 2
    assert sorted(name for name, _ in supysonic.playlist_ids()) == [DAILY, DAILY, "Renamed"]
    assert sorted(supysonic.titles_in(made[DISCOVER])) == ["b", "c"]

    ok(service.delete("/users/ana/mixes/daily"))
    ok(service.put("/users/ana/mixes/discover", json={"playlist": False}))
    ok(service.put("/users/ana/mixes/one", json={"name": "One & only", "query": {"n": 1}}))
    service.settle()
    left = supysonic.playlists()
    assert (left[DAILY], len(left["One & only (Segue)"]), "Renamed" in left) == (["c"], 1, False)
    assert supysonic.playlists("bo") == {DAILY: ["b"]}


@pytest.mark.parametrize("keeps_comments", [True, False])
def test_no_playlist_is_made_twice(sqlite_service, stand_in, keeps_comments):
    service, stand_in.keeps_comments = sqlite_service, keeps_comments
    stand_in.tracks = [track("1", "a")]
    stand_in.faults["updatePlaylist"] = lambda query: (503, {}, b"")
    login = {"url": stand_in.url, "api_key": "the-key"}
    service.finish(service.put(SUBSONIC, json=login), "failed")
    service.settle()
    assert service.json("/status")["analysed"] == 1
    stand_in.faults.clear()
    sync(service)
    ok(service.delete(SUBSONIC))
    connect(service, stand_in)
    if keeps_comments:
        mine = {"name": "Mine", "songs": []}
        taken_ids = dict.fromkeys(stand_in.playlists, mine)
        stand_in.playlists = {f"new {key}": made for key, made in stand_in.playlists.items()} | taken_ids
        sync(service)
        assert mine == {"name": "Mine", "songs": []}
    made = [(made["name"], made["songs"]) for made in stand_in.playlists.values() if made["name"] != "Mine"]
    assert made == [(DAILY, ["1"]), (DISCOVER, ["1"])]


def test_a_long_mix_arrives_whole_and_is_not_written_again(sqlite_service, stand_in):
    stand_in.tracks = [track(str(i), str(i), artist=f"Artist {i}") for i in range(130)]
    stand_in.faults["download"] = lambda query: failure(40)
    stand_in.faults["ping"] = lambda query: failure(40) if stand_in.called("download") else None
    ok(sqlite_service.put("/users/ana/mixes/daily", json={"query": {"n": 120}}))
    connect(sqlite_service, stand_in)
    (daily,) = (made["songs"] for made in stand_in.playlists.values() if made["name"] == DAILY)
    assert (len(daily), daily) == (120, titles_in(sqlite_service, "daily"))
    writes = stand_in.called("createPlaylist")
    sync(sqlite_service)
    assert stand_in.called("createPlaylist") == writes


def test_a_mix_holds_no_song_of_another_listeners_server(service, stand_in):
    service.add_song("shared", artist="Somebody", title="shared")
    stand_in.tracks = [track("1", "a"), track("2", "shared", artist="Somebody")]
    connect(service, stand_in, "bo")
    ok(service.put("/users/ana/mixes/mine", json={"playlist": False}))
    assert titles_in(service, "daily") == titles_in(service, "mine") == ["shared"]
