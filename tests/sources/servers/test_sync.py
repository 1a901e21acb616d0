import json

from sqlalchemy import select, update

from segue.cli.client import segment
from segue.db.tables import songs
from segue.jobs.tables import jobs
from segue.sources.connections.tables import connections
from segue.sources.scans.folders import LIST_FILE
from tests.harness.servers import eventually
from tests.harness.service import ok, refusal
from tests.sources.scrobbles.scrobbling import MBID, NOON, listen, submit
from tests.sources.servers.servers import PASSWORD, SUBSONIC, by_title, connect, songs_by_title, sync, track


def test_a_real_library_is_synced_analysed_and_shared(service, supysonic):
    supysonic.add("a", "b", "Ünï & <c>")
    ids = supysonic.ids()
    supysonic.call("star", id=ids["a"])
    supysonic.call("setRating", id=ids["b"], rating=2)
    supysonic.call("setRating", "bo", id=ids["b"], rating=4)

    assert connect(service, supysonic).items() >= {"songs": 3, "added": 3, "ratings": 2}.items()
    assert connect(service, supysonic, "bo")["added"] == 0
    found = songs_by_title(service)
    assert found.keys() == ids.keys()
    assert {song["analysis"] for song in found.values()} == {"done"}
    assert (found["a"]["artist"], found["a"]["released"]) == ("Artist of a", "1999-01-01")
    assert by_title(service, "explicit") == {"a": 5, "b": 2}
    assert by_title(service, "explicit", "bo") == {"b": 4}

    revisions = service.sql(select(songs.c.key, songs.c.revision))
    sync(service)
    assert service.sql(select(songs.c.key, songs.c.revision)) == revisions

    (connection,) = service.items("/users/ana/connections")
    assert (connection["state"], connection["songs"], connection["username"]) == ("ok", 3, "ana")
    kept = f"{connection} {service.sql(select(connections))} {service.sql(select(jobs))} {service.log}"
    for spelling in (PASSWORD, json.dumps(PASSWORD)[1:-1], PASSWORD.encode().hex()):
        assert spelling not in kept


def test_a_song_plays_through_the_server_for_those_who_have_a_login(sqlite_service, supysonic):
    service = sqlite_service
    supysonic.add("a")
    connect(service, supysonic)
    song, file = songs_by_title(service)["a"], (supysonic.music / "a.flac").read_bytes()
    path, ana = f"/songs/{segment(song['id'])}/audio", service.client(service.new_key("read", "ana"))
    assert song["has_audio"]
    assert service.get(path).content == file
    part = ana.get(path, headers={"Range": "bytes=4-9"})
    assert (part.status_code, part.content, part.headers["content-type"]) == (206, file[4:10], "audio/flac")
    assert ana.get(path, headers={"Range": f"bytes={len(file)}-"}).status_code == 416
    refusal(service.client(service.new_key("read", "bo")).get(path), 404)


def test_a_rating_made_in_segue_stands(service, supysonic):
    supysonic.add("mine", "theirs", "unstarred")
    ids = supysonic.ids()
    supysonic.call("star", id=list(ids.values()))
    connect(service, supysonic)
    mine = songs_by_title(service)["mine"]["id"]
    ok(service.put(f"/users/ana/ratings/{segment(mine)}", json={"rating": 1}))
    sync(service)
    assert by_title(service, "explicit") == {"mine": 1, "theirs": 5, "unstarred": 5}

    supysonic.call("unstar", id=list(ids.values()))
    supysonic.call("setRating", id=ids["theirs"], rating=3)
    sync(service)
    assert by_title(service, "explicit") == {"mine": 1, "theirs": 3}


def test_new_server_ids_lose_nothing(service, supysonic):
    supysonic.add("a", "b")
    old_ids = supysonic.ids()
    supysonic.call("star", id=old_ids["a"])
    connect(service, supysonic)
    before, playlists = songs_by_title(service), supysonic.playlists()
    for path in list(supysonic.music.iterdir()):
        path.rename(path.with_stem(f"moved {path.stem}"))
    # Supysonic cannot drop a starred track, so the star goes first, as it would with a new database.
    supysonic.call("unstar", id=old_ids["a"])
    supysonic.scan()
    assert not set(old_ids.values()) & set(supysonic.ids().values())

    for _ in range(2):
        assert sync(service).items() >= {"added": 0, "missing": 0}.items()
    assert songs_by_title(service) == before
    assert by_title(service, "explicit") == {"a": 5}
    assert supysonic.playlists() == playlists


def test_songs_that_exist_are_merged_and_removals_stand(service, stand_in):
    service.add_song("by-name", artist="NINA SIMONE", title="A (2004 Remaster)")
    service.add_song("by-mbid", artist="Other", title="Spelling", mbid=MBID, hidden=True)
    service.add_song("deleted", artist="Nina Simone", title="c")
    ok(service.delete("/songs/deleted"))
    stand_in.tracks = [
        track("1", "a", album="Album", playCount=2),
        track("2", "b", musicBrainzId=MBID),
        track("3", "c"),
        track("4", "untagged", artist="[Unknown Artist]"),
    ]
    assert connect(service, stand_in)["added"] == 1
    found = songs_by_title(service)
    assert (
        found["A (2004 Remaster)"].items() >= {"id": "by-name", "album": "Album", "analysis": "done"}.items()
    )
    assert found["Spelling"]["hidden"]
    assert found["untagged"]["artist"] is None
    assert service.play_counts("ana") == {"by-name": 2}

    ok(service.delete(f"/songs/{segment(found['untagged']['id'])}"))
    ok(service.delete(SUBSONIC))
    assert connect(service, stand_in)["added"] == 0
    assert {song["id"] for song in service.items("/songs")} == {"by-name", "by-mbid"}


def test_scanned_files_and_tracks_are_one_catalogue(service, supysonic, request):
    request.addfinalizer((service.data_dir / LIST_FILE).unlink)
    supysonic.add("scanned first")
    service.cli("scan", supysonic.music)
    supysonic.add("synced first")
    assert connect(service, supysonic)["added"] == 1
    service.cli("scan", supysonic.music)
    assert sync(service)["added"] == 0
    assert songs_by_title(service).keys() == {"scanned first", "synced first"}
    assert all(audio.startswith("file:") for (audio,) in service.sql(select(songs.c.audio)))


def test_counts_and_scrobbles_of_the_same_plays_do_not_add_up(service, stand_in):
    player = service.client(service.new_key(user="ana"))
    ok(submit(player, listen("a")))
    stand_in.tracks = [
        track("album", "a", playCount=3, played="2024-05-01T10:00:00.123456789Z"),
        track("compilation", "a", playCount=2, album="Best of", duration=202),
    ]
    assert connect(service, stand_in)["added"] == 1
    assert by_title(service, "plays") == {"a": 5}
    assert service.json("/users/ana/export")["songs"][0]["last_played"] == "2024-05-01T10:00:00Z"

    ok(submit(player, listen("a", NOON + 900)))
    stand_in.tracks[0]["playCount"] = 4
    sync(service)
    assert by_title(service, "plays") == {"a": 6}

    stand_in.tracks = [track("afresh", "a")]
    sync(service)
    assert by_title(service, "plays") == {"a": 6}


def test_two_songs_of_one_title_stay_apart(service, stand_in):
    stand_in.tracks = [track("1", "Intro", duration=60), track("2", "Intro", duration=95, playCount=1)]
    assert connect(service, stand_in)["added"] == 2
    ok(submit(service.client(service.new_key(user="ana")), listen("Intro", duration_ms=95_300)))
    assert list(service.play_counts("ana").values()) == [1]


def test_retagging_keeps_the_song_and_a_reused_id_does_not(service, stand_in):
    stand_in.tracks = [track("1", "Tpyo", playCount=4), track("2", "b", duration=90, starred="2024-01-01")]
    connect(service, stand_in)
    before = songs_by_title(service)
    stand_in.tracks[0]["title"] = "Typo"
    sync(service)
    assert songs_by_title(service)["Typo"]["id"] == before["Tpyo"]["id"]

    stand_in.tracks = [track("2", "Typo", playCount=4), track("1", "b", duration=90)]
    assert sync(service).items() >= {"added": 0, "missing": 0}.items()
    assert songs_by_title(service)["b"]["id"] == before["b"]["id"]
    assert (by_title(service, "plays"), by_title(service, "explicit")) == ({"Typo": 4}, {"b": 5})


def test_a_song_is_missing_only_after_two_listings_without_it(service, stand_in):
    everything = stand_in.tracks = [track("1", "a"), track("2", "b", playCount=3)]
    connect(service, stand_in)
    stand_in.tracks = []
    assert "lists no songs" in sync(service, "failed")
    stand_in.tracks = everything[:1]
    assert [sync(service)["missing"] for _ in range(2)] == [0, 1]
    assert songs_by_title(service)["b"]["missing"]
    stand_in.tracks = everything
    sync(service)
    assert not songs_by_title(service)["b"]["missing"]
    assert by_title(service, "plays") == {"b": 3}


def test_it_syncs_by_itself_when_due(service, stand_in):
    stand_in.tracks = [track("1", "a")]
    connect(service, stand_in)
    stand_in.tracks[0]["playCount"] = 1
    service.sql(update(connections).values(succeeded_at=1, due_at=1))
    assert eventually(lambda: by_title(service, "plays")) == {"a": 1}
    # The server gave no time, but the play fell between two syncs.
    assert service.json("/users/ana/export")["songs"][0]["last_played"]
    service.settle()
