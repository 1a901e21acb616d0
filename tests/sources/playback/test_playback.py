from segue.audio.synthetic import synthetic_clip
from tests.harness.service import ok, segment
from tests.sources.playback.pictures import picture, with_cover
from tests.sources.scans.conftest import music  # noqa: F401
from tests.sources.scans.library import write_song
from tests.sources.servers.servers import connect, songs_by_title, track


def cover(client, path):
    reply = client.get(f"{path}/cover")
    assert (reply.status_code, reply.headers.get("content-type")) in [(200, "image/png"), (204, None)]
    return reply.content


def playable(client, *songs):
    return ok(client.post("/playable", json={"songs": songs}))["songs"]


def test_a_cover_is_in_the_file_or_beside_it_and_is_a_plain_picture(service, music, tmp_path):  # noqa: F811
    red, blue = picture("red"), picture("blue")
    with_cover(write_song(music / "a/own.flac", 0, title="own", artist="Duo", album="First"), red)
    write_song(music / "a/beside.flac", 1, title="beside")
    (music / "a/Folder.PNG").write_bytes(blue)
    with_cover(write_song(music / "b/neither.flac", 2, title="neither"), b"<svg><script/></svg>")
    (tmp_path / "private.png").write_bytes(blue)
    (music / "b/cover.png").symlink_to(tmp_path / "private.png")
    music.scan()

    songs = music.songs()
    covers = {title: cover(service, f"/songs/{song['id']}") for title, song in songs.items()}
    assert covers == {"own": red, "beside": blue, "neither": b""}
    assert cover(service, f"/albums/{songs['own']['album_id']}") == cover(service, "/artists/duo") == red
    ok(service.patch(f"/songs/{songs['own']['id']}", json={"hidden": True}))
    assert cover(service.client(service.new_key("read", "ana")), "/artists/duo") == b""


def test_a_key_gets_only_the_audio_and_covers_within_its_reach(service, stand_in):
    stand_in.tracks, stand_in.cover = [track(1, "remote")], picture("red")
    connect(service, stand_in)
    remote = songs_by_title(service)["remote"]["id"]
    for song in ("local", "hidden"):
        service.finish(service.upload(song, synthetic_clip(0, 0, seconds=3)))
    ok(service.patch("/songs/hidden", json={"hidden": True}))
    service.add_song("silent")
    songs = [remote, "local", "hidden", "silent", "unknown"]

    ana, ben = (service.client(service.new_key("read", user)) for user in ("ana", "ben"))
    mute = service.client(ok(service.post("/keys", json={"audio": False}))["key"])
    assert [playable(client, *songs) for client in (ana, ben, mute)] == [[remote, "local"], ["local"], []]
    assert [cover(client, f"/songs/{segment(remote)}") for client in (ana, ben)] == [stand_in.cover, b""]
