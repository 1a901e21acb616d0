"""Which song a track is."""

import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from segue.cli.client import segment
from segue.sources.scans.folders import LIST_FILE
from segue.sources.servers.subsonic.library import read_tracks
from segue.sources.servers.tracks import collect
from tests.harness.servers import eventually
from tests.harness.service import ok
from tests.sources.scans.library import write_song
from tests.sources.scrobbles.scrobbling import MBID, NOON, listen, submit
from tests.sources.servers.servers import connect, songs_by_title, sync, track
from tests.upgrades.fixtures import SECRET, unpack


def activity(service):
    """By album and title, ana's plays and explicit rating."""
    songs = {song["id"]: song for song in service.items("/songs")}
    rows = service.items("/users/ana/ratings")
    found = {
        (songs[row["song"]]["album"], row["title"], songs[row["song"]]["track"]): (
            row["plays"],
            row["explicit"] * row["rating"],
        )
        for row in rows
    }
    assert len(found) == len(rows)
    return found


def on_album(album, one):
    one["track_metadata"]["release_name"] = album
    return one


def test_every_tag_comes_from_navidrome(sqlite_service, navidrome):
    tags = {
        "displayAlbumArtist": "Various Artists",
        "displayComposer": "Ellington",
        "moods": ["Calm"],
        "bpm": 92,
    }
    tags |= {"isrc": ["USAB10000001"], "musicBrainzId": MBID, "genres": [{"name": "Jazz"}, {"name": "Swing"}]}
    navidrome.add("Duet", ["Ella", "Earth, Wind & Fire"], number=7, albumId=1, **tags)
    navidrome.album["originalReleaseDate"] = {"year": 1956, "month": 10}
    connect(sqlite_service, navidrome)
    expected = {"artist": "Ella • Earth, Wind & Fire", "artists": ["Ella", "Earth, Wind & Fire"], "track": 7}
    expected |= {"album_artist": "Various Artists", "composer": "Ellington", "moods": {"calm": 1}, "bpm": 92}
    expected |= {"isrc": "USAB10000001", "mbid": MBID, "genre_tags": ["Jazz", "Swing"], "disc": 1}
    expected["released"] = "1956-10-01"
    song = songs_by_title(sqlite_service)["Duet"]
    assert {name: song[name] for name in expected} == expected

    navidrome.tracks[0] |= {"genres": [{"name": "Bop"}], "track": 8}
    sync(sqlite_service)
    assert (
        songs_by_title(sqlite_service)["Duet"].items()
        >= {"id": song["id"], "genre_tags": ["Bop"], "track": 8}.items()
    )


def test_every_tag_comes_from_jellyfin(sqlite_service, jellyfin):
    tags = {"AlbumArtist": "Ella", "People": [{"Name": "Ellington", "Type": "Composer"}]}
    tags |= {"PremiereDate": "1999-03-04T00:00:00.0000000Z"}
    tags["ProviderIds"] = {"MusicBrainzRecording": MBID, "MusicBrainzTrack": MBID.replace("8", "9")}
    jellyfin.add("Duet", ["Ella", "Louis"], number=7, **tags)
    connect(sqlite_service, jellyfin)
    expected = {"artists": ["Ella", "Louis"], "album_artist": "Ella", "composer": "Ellington", "track": 7}
    expected |= {"mbid": MBID, "genre_tags": ["Jazz"], "released": "1999-03-04", "duration_s": 200}
    song = songs_by_title(sqlite_service)["Duet"]
    assert {name: song[name] for name in expected} == expected


def test_scrobbles_find_tracks_as_navidrome_spells_them(sqlite_service, navidrome):
    navidrome.add("Sinnerman (Live)")
    navidrome.add("Duet", ["Ella", "Louis"], number=2)
    connect(sqlite_service, navidrome)
    without_subtitle = on_album("Album", listen("Sinnerman", duration_ms=200_400))
    odd_credit = listen("Duet", NOON + 900, "Ella meets Louis", artist_names=["Ella", "Louis"])
    ok(submit(sqlite_service.client(sqlite_service.new_key(user="ana")), without_subtitle, odd_credit))
    assert activity(sqlite_service) == {
        ("Album", "Sinnerman (Live)", 1): (1, 0),
        ("Album", "Duet", 2): (1, 0),
    }


@pytest.mark.parametrize("kind", ["navidrome", "jellyfin"])
def test_ten_concertos_are_thirty_songs(sqlite_service, kind, request):
    service, server = sqlite_service, request.getfixturevalue(kind)
    server.audio = b"not audio, which spares the analysis"
    ids = {
        (f"Concerto {work}", title): server.add(
            title, ["Orchestra"], f"Concerto {work}", 200 + work % 3, number
        )
        for work in range(10)
        for number, title in enumerate(("Allegro", "Adagio", "Presto"), 1)
    }
    server.favourite(ids["Concerto 7", "Adagio"])
    assert connect(service, server)["added"] == 30
    assert activity(service) == {("Concerto 7", "Adagio", 2): (0, 5)}
    mix = service.json("/users/ana/mixes/daily")["items"]
    assert len(mix) == 30
    published = dict(server.listed_playlists())
    assert sorted(published["Daily mix (Segue)"]) == sorted(ids.values())
    assert published["Rediscover (Segue)"] == [ids["Concerto 7", "Adagio"]]


def test_two_tracks_of_one_album_are_two_songs_however_alike(service, stand_in):
    stand_in.tracks = [track(n, "Sketch", album="Sketches", track=n, playCount=n) for n in (2, 1)]
    assert connect(service, stand_in)["added"] == 2
    stand_in.tracks = [entry | {"id": f"new {entry['id']}"} for entry in stand_in.tracks]
    assert sync(service)["added"] == 0
    assert activity(service) == {("Sketches", "Sketch", n): (n, 0) for n in (1, 2)}


@pytest.mark.parametrize("order", ["tracks listens files", "files tracks listens", "listens files tracks"])
def test_the_order_of_arrival_changes_nothing(sqlite_service, stand_in, tmp_path, order, request):
    service = sqlite_service
    request.addfinalizer((service.data_dir / LIST_FILE).unlink)
    described = [
        ("Single", "First", 3),
        ("Single", "Best Of", 2),
        ("Intro", "First", 1),
        ("Intro", "Second", 4),
    ]
    listens = []
    for number, (title, album, plays) in enumerate(described, 1):
        tags = {"artist": "Nina Simone", "title": title, "album": album}
        write_song(tmp_path / f"{number}.ogg", number, 3, **tags, tracknumber=str(number))
        stand_in.tracks.append(track(number, **tags, track=number, duration=3, playCount=plays))
        listens += [on_album(album, listen(title, NOON + 9000 * number + 900 * n)) for n in range(plays)]
    steps = {
        "tracks": lambda: connect(service, stand_in),
        "listens": lambda: ok(submit(service.client(service.new_key(user="ana")), *listens)),
        "files": lambda: service.cli("scan", tmp_path),
    }
    for step in order.split():
        steps[step]()
    sync(service)
    assert len(service.items("/songs")) == 4
    assert activity(service) == {
        (album, title, number): (plays, 0) for number, (title, album, plays) in enumerate(described, 1)
    }


ALIKE = [
    track(f"{album} {number}", "Sketch", album=album, track=number, discNumber=disc)
    for album in "AB"
    for disc, number in ((1, 1), (1, 2), (2, 3))
]


@given(st.permutations(ALIKE))
def test_the_order_of_a_listing_changes_nothing(entries):
    listed, expected = (collect("", [read_tracks(some, {})], lambda _: None) for some in (entries, ALIKE))
    assert listed == expected
    assert len({found.fingerprint for found in listed}) == len(ALIKE)


SEPARATED = {
    ("Symphony No. 1", "Adagio", None): (4, 0),
    ("Symphony No. 2", "Adagio", None): (7, 5),
    ("Pieces", "Untitled", 1): (1, 0),
    ("Pieces", "Untitled", 2): (2, 2),
    ("Pieces", "Single", 3): (5, 0),
}


def test_an_upgrade_separates_tracks_that_were_one_song(new_service, stand_in, tmp_path):
    expected = unpack("full-0002", tmp_path / "old", stand_in)
    playlists = set(stand_in.playlists)
    with closing(sqlite3.connect(tmp_path / "old" / "segue.db")) as db, db:
        db.execute(
            "UPDATE songs SET analysis = 'failed', analysis_error = 'error 0' WHERE title = 'Unplayed'"
        )
    service = new_service(SEGUE_DATA_DIR=str(tmp_path / "old"), SEGUE_SECRET=SECRET)
    eventually(lambda: service.items("/songs", q="Unplayed")[0]["analysis"] == "done")
    assert activity(service) == SEPARATED
    for _ in range(2):
        assert sync(service)["missing"] == 0
        assert activity(service) == SEPARATED
    songs = [song for song in service.items("/songs") if song["id"].startswith("subsonic:")]
    assert {song["id"] for song in songs} >= {
        song for song in expected["songs"] if song.startswith("subsonic:")
    }
    assert [song["analysis"] for song in songs] == ["done"] * 6
    assert playlists <= stand_in.playlists.keys()
    assert len({made["name"] for made in stand_in.playlists.values()}) == len(stand_in.playlists)


@pytest.mark.parametrize("made_by", ["this version", "an earlier version"])
def test_a_restored_service_goes_on_with_the_same_server(
    sqlite_service, running_service, stand_in, tmp_path, made_by
):
    """The two shared services have different secrets."""
    unpack("full-0002", tmp_path, stand_in)
    if made_by == "this version":
        stand_in.playlists = {}
        for entry in stand_in.tracks:
            entry["year"] = 2010 if entry["album"] == "Best Of" else 2000
        connect(sqlite_service, stand_in)
        (tmp_path / "backup.zip").unlink()
        sqlite_service.cli("export", tmp_path / "backup.zip")
    before = {key: made["name"] for key, made in stand_in.playlists.items()}
    stand_in.tracks = [entry for entry in stand_in.tracks if entry["title"] != "Unplayed"]

    service = running_service("postgresql")
    service.finish(service.post("/imports/backup", files={"file": (tmp_path / "backup.zip").read_bytes()}))
    connect(service, stand_in)
    sync(service)
    after = {key: made["name"] for key, made in stand_in.playlists.items()}
    assert len(set(after.values())) == len(after)
    assert {key for key, name in after.items() if name in before.values()} <= before.keys()
    assert activity(service) == SEPARATED
    (gone,) = service.items("/songs", q="Unplayed")
    assert service.json(f"/songs/{segment(gone['id'])}")["missing"]
