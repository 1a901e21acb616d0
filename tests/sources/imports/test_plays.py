from sqlalchemy import select

from segue.db.tables import songs, state, users
from tests.harness.service import ok
from tests.sources.imports.sending import counts, failure, imported


def revisions(service):
    return service.sql(select(state)), service.sql(select(users).order_by(users.c.key))


def test_counts_replace_within_a_source_and_add_up_across_sources(service):
    assert counts(imported(service, "plays", "ana\t007\t5\nana\ts2\t1\nbo\t007\t2\n")) == (3, 0, 0)
    imported(service, "plays", "ana,007,10\n", source="radio")
    imported(service, "plays", "ana,007,100\n", source="app")
    service.play("ana", "007")
    assert service.play_counts("ana") == {"007": 116, "s2": 1}

    assert imported(service, "plays", "ana,007,3\nana,s2,2\n")["lowered"] == 1
    assert imported(service, "plays", "ana,007,0\n", source="app")["lowered"] == 1
    assert imported(service, "plays", "ana,007,20\n", source="radio")["lowered"] == 0
    assert service.play_counts("ana") == {"007": 24, "s2": 2}
    assert service.json("/status")["plays"] == 28


def test_a_repeat_changes_nothing(service):
    table = (
        "user,song,plays,at\nana,s1,2,\nana,s1,3,\nana,s2,,2024-01-31T10:00:00Z\nana,s2,,2024-01-31 11:00\n"
    )
    first = imported(service, "plays", table)
    before = revisions(service)
    again = imported(service, "plays", table)
    assert counts(first) == counts(again) == (4, 0, 0)
    assert (first["repeats"], again["repeats"], again["lowered"]) == (0, 2, 0)
    assert (first["songs_created"], again["songs_created"]) == (2, 0)
    assert revisions(service) == before
    assert service.play_counts("ana") == {"s1": 5, "s2": 2}


def test_bad_rows_fail_alone_and_are_named_by_line(sqlite_service):
    result = imported(sqlite_service, "plays", "user,song,plays\nana,s1,-2\n\nana,s2,4\n,s3,1\n")
    assert counts(result) == (1, 0, 2)
    assert result["errors"] == [
        {"line": 2, "detail": "plays '-2' is negative."},
        {"line": 5, "detail": "user is empty."},
    ]
    assert sqlite_service.play_counts("ana") == {"s2": 4}


def test_a_table_without_rows_imports_nothing_and_says_what_it_left_out(sqlite_service):
    result = imported(sqlite_service, "plays", "Report\nuser,song,plays,mood\n")
    assert counts(result) == (0, 0, 0)
    assert result["notes"] == [
        "The column 'mood' was ignored.",
        "The text above line 2 was taken for a title.",
    ]


def test_short_plays_are_not_counted(sqlite_service):
    untimed = imported(sqlite_service, "plays", "user,song,ms_played\nana,s1,2000\nana,s2,90000\n")
    assert counts(untimed) == (1, 1, 0)
    imported(sqlite_service, "plays", "user,song,at,ms_played\nana,s2,1700000000,2000\n")
    imported(sqlite_service, "plays", "user,song,at,skipped\nana,s2,1600000000,yes\n")
    assert sqlite_service.play_counts("ana") == {"s2": 1}


def test_a_refused_file_stores_nothing_and_the_option_it_names_works(sqlite_service):
    table = "user,song,date\nana,s1,01/02/2024 10:00\n"
    assert "line 2" in failure(sqlite_service, "plays", table)
    assert sqlite_service.json("/status")["songs"] == 0
    imported(sqlite_service, "plays", table, dates="dmy")
    assert sqlite_service.json("/users/ana/export")["listens"][0]["at"] == "2024-02-01T10:00:00Z"


def test_a_play_never_revives_a_deleted_song(service):
    service.add_song("gone")
    ok(service.delete("/songs/gone"))
    imported(service, "plays", "ana,gone,3\nana,here,1\nana,never,0\n")
    assert service.get("/songs/gone").status_code == 404
    assert dict(service.sql(select(songs.c.id, songs.c.played).where(~songs.c.deleted))) == {
        "here": True,
        "never": False,
    }
