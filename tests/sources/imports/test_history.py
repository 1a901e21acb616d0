import json

from sqlalchemy import select

from segue.db.tables import listens
from tests.harness.service import ok, refusal
from tests.sources.imports.sending import counts, failure, imported, send

MBID = "c7d0bf6e-b2aa-4ffa-bded-2448415b39b0"
LASTFM = """Beyonce,,Halo (feat. Nobody),22 May 2014 20:11
Beyonce,,Halo - Live,22 May 2014 21:11
Beyonce,,Halo - Live,22 May 2014 21:31
Queen,,Innuendo - 2011 Remaster,22 May 2014 22:11
"""


def spotify(ts, ms_played=200_000):
    names = {"master_metadata_track_name": "Halo", "master_metadata_album_artist_name": "Beyoncé"}
    return {"ts": ts, "ms_played": ms_played, "ip_addr": "192.0.2.77", "username": "hush-hush", **names}


def test_unmatched_listens_are_listed_and_attach_when_the_song_arrives(service):
    service.add_song("halo", artist="Beyoncé", title="HALO")
    result = imported(service, "history", LASTFM, user="ana")
    assert (counts(result), result["unmatched"]) == ((4, 0, 0), 3)
    assert service.play_counts("ana") == {"halo": 1}
    waiting = service.items("/users/ana/unmatched", n=1)
    assert [(item["artist"], item["listens"]) for item in waiting] == [("Beyonce", 2), ("Queen", 1)]

    imported(service, "songs", "id,artist,title\ninnuendo,queen,Innuendo\n")
    assert service.play_counts("ana") == {"halo": 1, "innuendo": 1}
    assert len(service.items("/users/ana/unmatched")) == 1


def test_one_listen_from_two_sources_counts_once_and_a_repeat_changes_nothing(service):
    service.add_song("halo", artist="Beyoncé", title="Halo")
    records = [
        spotify("2014-05-22T20:14:40Z"),
        spotify("2015-01-01T00:00:00Z"),
        spotify("2016-01-01T00:00Z", 9),
    ]
    imported(service, "history", LASTFM, user="ana")
    assert counts(imported(service, "history", json.dumps(records), user="ana")) == (2, 1, 0)
    assert imported(service, "history", json.dumps(records), user="ana")["repeats"] == 2
    assert service.play_counts("ana") == {"halo": 2}
    stored = ok(service.get("/users/ana/export"))
    assert "192.0.2.77" not in str(stored)
    assert "hush-hush" not in str(stored)


def test_an_offline_play_that_was_stored_at_the_time_of_its_report_counts_once(service):
    service.add_song("halo", artist="Beyoncé", title="Halo")
    play = spotify("2022-03-01T10:00:00Z")
    imported(service, "history", json.dumps([play]), user="ana")
    offline = [play | {"offline": True, "offline_timestamp": 1_646_000_000 + 300 * n} for n in range(2)]
    for _ in range(2):
        imported(service, "history", json.dumps(offline), user="ana")
        assert service.play_counts("ana") == {"halo": 2}


def test_an_mbid_outranks_the_names(sqlite_service):
    sqlite_service.add_song("by-name", artist="A", title="T")
    sqlite_service.add_song("by-mbid", artist="B", title="U", mbid=MBID)
    track = {"artist_name": "A", "track_name": "T", "mbid_mapping": {"recording_mbid": MBID}}
    imported(sqlite_service, "history", json.dumps({"listened_at": 1e9, "track_metadata": track}), user="ana")
    assert sqlite_service.play_counts("ana") == {"by-mbid": 1}


def test_songs_are_created_only_on_request_and_once(service):
    imported(service, "history", LASTFM, user="ana")
    assert service.json("/status")["songs"] == 0
    created = [imported(service, "history", LASTFM, user="ana", create_songs=True) for _ in range(2)]
    assert [(result["songs_created"], result["unmatched"]) for result in created] == [(3, 0), (0, 0)]
    assert sorted(service.play_counts("ana").values()) == [1, 1, 2]


def test_a_listeners_key_imports_only_their_own_listens(sqlite_service):
    own = sqlite_service.client(sqlite_service.new_key("write", "ana"))
    refusal(send(own, "history", LASTFM, user="bo"), 403)
    refusal(send(own, "history", LASTFM, user="ana", create_songs=True), 403)
    assert sqlite_service.finish(send(own, "history", LASTFM, user="ana"))["result"]["imported"] == 4


def test_another_kind_of_file_is_refused(sqlite_service):
    assert "not a listening" in failure(sqlite_service, "history", '[{"colour": "red"}]', user="ana")
    assert sqlite_service.items("/users") == []


def test_skips_are_stored_as_skips_and_private_sessions_only_counted(sqlite_service):
    sqlite_service.add_song("halo", artist="Beyoncé", title="Halo")
    records = [
        spotify("2014-01-01T00:00Z", 900),
        spotify("2015-01-01T00:00Z", 900) | {"master_metadata_track_name": "Unknown"},
        spotify("2016-01-01T00:00Z") | {"incognito_mode": True},
    ]
    result = imported(sqlite_service, "history", json.dumps(records), user="ana", create_songs=True)
    assert (counts(result), result["private"], result["songs_created"]) == ((0, 2, 0), 1, 0)
    assert sqlite_service.sql(select(listens.c.skipped, listens.c.ms_played)) == [(True, 900)] * 2
    assert (sqlite_service.play_counts("ana"), sqlite_service.items("/users/ana/unmatched")) == ({}, [])


def test_the_same_listens_to_the_minute_and_to_the_second_count_once(sqlite_service, shared_data):
    for name in ("derived_lastfm_no_header.csv", "derived_lastfm_header.csv"):
        sqlite_service.cli(
            "import", "history", shared_data / "exports" / name, "--user", "ana", "--create-songs"
        )
    assert list(sqlite_service.play_counts("ana").values()) == [1] * 10
