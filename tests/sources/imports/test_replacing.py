"""A table that is the whole catalogue."""

import json

from sqlalchemy import select

from segue.db.tables import state
from segue.sources.scans.folders import LIST_FILE
from tests.harness.service import ok
from tests.sources.imports.sending import failure, imported
from tests.sources.scans.library import write_song
from tests.sources.servers.servers import connect, track

FEED = "id,title,album,tags,embedding\na,A,X,country:GB,1 2\nb,B,X,,1 3\nc,C,X,,1 4\nd,D,X,,1 5\n"


def listed(service):
    return {item["id"] for item in service.json("/users/nobody/recommendations", n=50)["items"]}


def test_the_catalogue_comes_to_equal_the_file(service):
    imported(service, "songs", FEED)
    service.play("ana", "d", "podcast")
    ok(service.patch("/songs/b", json={"hidden": True}))
    today = "id,title,tags,hidden,embedding\na,A,,,\nb,B,,false,\nc,C,,maybe,\ne,E,,,\n"

    revision = service.sql(select(state.c.songs_revision))
    rehearsal = imported(service, "songs", today, mode="replace", dry_run=True)
    assert service.sql(select(state.c.songs_revision)) == revision
    result = imported(service, "songs", today, mode="replace")
    assert rehearsal == result
    assert [result[name] for name in ("added", "updated", "withdrawn", "rejected")] == [1, 1, 1, 1]

    song = service.json("/songs/a")
    assert (song["tags"], song["album"], song["embedding"]) == ([], "X", [1, 2])
    assert listed(service) == {"a", "c", "e"}
    assert service.play_counts("ana") == {"d": 1, "podcast": 1}
    imported(service, "songs", FEED, mode="replace")
    assert listed(service) == {"a", "c", "d"}


def test_a_file_that_would_withdraw_most_songs_needs_force(sqlite_service, tmp_path):
    imported(sqlite_service, "songs", FEED)
    short = "id,title\na,New\n"
    assert "3 of the catalogue's 4" in failure(sqlite_service, "songs", short, mode="replace")
    assert "force" in imported(sqlite_service, "songs", short, mode="replace", dry_run=True)["notes"][0]
    assert (sqlite_service.json("/songs/a")["title"], len(listed(sqlite_service))) == ("A", 4)
    (tmp_path / "short.csv").write_text(short)
    done = sqlite_service.cli(
        "import", "songs", tmp_path / "short.csv", "--mode", "replace", "--force", "--json"
    )
    assert (json.loads(done.stdout)["result"]["withdrawn"], listed(sqlite_service)) == (3, {"a"})


def test_scanned_and_synced_songs_are_never_withdrawn(sqlite_service, stand_in, tmp_path):
    try:
        sqlite_service.cli("scan", write_song(tmp_path / "music/a.wav", 1).parent)
    finally:
        (sqlite_service.data_dir / LIST_FILE).unlink()
    stand_in.tracks = [track("1", "Synced")]
    connect(sqlite_service, stand_in)
    assert imported(sqlite_service, "songs", FEED, mode="replace")["withdrawn"] == 0


def test_a_tables_release_date_holds_a_song_back(sqlite_service):
    table = "id,released,available_from,available_until\nout,2001,,\nsoon,2099-06-01,,\n"
    imported(sqlite_service, "songs", table + "early,2099-06-01,2020-01-01 09:30,\nover,2001,,2020-01-01\n")
    assert listed(sqlite_service) == {"out", "early"}
