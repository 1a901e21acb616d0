"""What holds for every kind of music server."""

import io

from PIL import Image

from segue.cli.client import segment
from segue.sources.logins.wiring import MUSIC_SERVERS
from tests.harness.service import ok, refusal
from tests.sources.servers.servers import by_title, connect, songs_by_title, sync

DAILY, DISCOVER = "Daily mix (Segue)", "Discover (Segue)"


def test_songs_activity_and_audio_arrive_and_are_followed(sqlite_service, server):
    service, path = sqlite_service, f"/users/ana/connections/{server.kind}"
    played, loved, _ = (server.add(title, number=number) for number, title in enumerate("abc", 1))
    server.play(played, 3)
    server.favourite(loved)
    wrong = {"url": server.url, "username": "ana", "password": "wrong"}
    assert "username and password" in refusal(service.put(path, json=wrong), 422)

    assert connect(service, server).items() >= {"songs": 3, "added": 3}.items()
    songs = songs_by_title(service)
    expected = {"artist": "Nina Simone", "album": "Album", "released": "1999-01-01", "analysis": "done"}
    assert all(song.items() >= expected.items() for song in songs.values())
    assert by_title(service, "plays") == ({"a": 3} if server.counts_plays else {})
    assert by_title(service, "explicit") == {"b": 5}
    assert service.get(f"/songs/{segment(songs['a']['id'])}/audio").content[:4] in (b"RIFF", b"fLaC")

    server.favourite(loved, on=False)
    server.remove(played)
    assert [sync(service, kind=server.kind)["missing"] for _ in range(2)] == [0, 1]
    assert songs_by_title(service)["a"]["missing"]
    assert by_title(service, "explicit") == {}
    (connection,) = service.items("/users/ana/connections")
    assert (connection["state"], connection["songs"]) == ("ok", 2)


def test_mixes_are_playlists_and_no_other_playlist_is_touched(sqlite_service, server):
    service = sqlite_service
    ids = {title: server.add(title, number=number) for number, title in enumerate("abcd", 1)}
    server.add_playlist(DAILY, [ids["c"]])
    own = (DAILY, [ids["c"]])

    def mix(name):
        return [ids[item["title"]] for item in service.json(f"/users/ana/mixes/{name}")["items"]]

    def playlists():
        return [found for found in server.listed_playlists() if found[0] in (DAILY, DISCOVER, "Renamed")]

    server.favourite(ids["d"])
    connect(service, server)
    assert playlists() == sorted([own, (DAILY, mix("daily")), (DISCOVER, mix("discover"))])

    server.rename_playlist(DISCOVER, "Renamed")
    ok(service.put(f"/users/ana/ratings/{segment(songs_by_title(service)['a']['id'])}", json={"rating": 1}))
    ok(service.delete("/users/ana/mixes/daily"))
    service.settle()
    assert len(mix("discover")) == 2
    assert playlists() == [own, ("Renamed", mix("discover"))]

    ok(service.delete(f"/users/ana/connections/{server.kind}"))
    connect(service, server)
    assert playlists() == [own, ("Renamed", mix("discover"))]


def test_a_track_has_its_albums_cover_or_none(server):
    (kind,) = (kind for kind in MUSIC_SERVERS if kind.kind == server.kind)
    client, track = kind(server.url, "ana", server.login | {"device": "test"}, trusted=True), server.add("a")
    client.sign_in()
    assert client.cover(track, 300) is None
    picture = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(picture, "PNG")
    server.add_cover(picture.getvalue())
    assert client.cover(track, 300) == picture.getvalue()
