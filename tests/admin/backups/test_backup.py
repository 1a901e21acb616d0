import csv
import io
import json
import random
from zipfile import ZipFile

import pytest
from sqlalchemy import func, insert, select, update

from segue.admin.backups.layout import kept_tables
from segue.audio.synthetic import synthetic_clip
from segue.db.tables import plays, songs
from segue.sources.scans.tables import files
from tests.admin.backups.archives import download, rewritten
from tests.harness.servers import eventually
from tests.harness.service import ok, refusal
from tests.sources.imports.interrupting import ROWS, kill_worker, table, under_way
from tests.sources.imports.sending import failure, imported, send

ODD_TEXT = ["=1+1", "+a", "-b", "@c", "007", "1e5", "'quoted", "TRUE", " padded", 'a,"b"', "二"]
STRATEGIES = ["hybrid", "eda-permutation", "eda-umda", "content", "popular"]


def fill(service):
    rng = random.Random(0)
    ids = ODD_TEXT + [f"s{n}" for n in range(50)]
    rows = [
        {
            "id": song,
            "artist": f"={n % 9}",
            "title": song,
            "tags": ["a", "b"][: n % 3],
            "embedding": [rng.gauss(0, 1) for _ in range(4)],
            "genres": {genre: rng.random() for genre in ("jazz", "rock", "pop")},
        }
        for n, song in enumerate(ids)
    ]
    imported(service, "songs", "\n".join(map(json.dumps, rows)))
    for source in ({}, {"source": "radio"}):
        rows = [
            {"user": f"u{n % 12}", "song": rng.choice(ids), "plays": rng.randint(1, 9)} for n in range(90)
        ]
        imported(service, "plays", json.dumps(rows), **source)
    imported(service, "history", "Nobody,,Unknown,22 May 2014 20:11\n", user="u1")
    service.play("=u", "s1", "s2", at="2024-01-31T10:00:00.25Z")
    ok(service.put("/users/u1/ratings/s3", json={"rating": 1}))
    ok(service.patch("/songs/s4", json={"hidden": True, "album": "two\r\nlines"}))
    ok(service.delete("/songs/s5"))
    ok(service.delete("/users/u2"))
    file = {"path": b"/music/\xff%41.mp3", "volume": b"", "size": 1, "state": "gone", "tags": {}}
    service.sql(insert(files).values(**file, stamp="", fingerprint="f", identity="i"))
    service.finish(service.upload("s6", synthetic_clip(0, 0, seconds=3)))


def contents(service):
    def rows(kept):
        columns = [column for column in kept.c if column.name != "revision"]
        return service.sql(select(*columns).order_by(*kept.primary_key))

    return {kept.name: rows(kept) for kept in kept_tables() if kept.name != "keys"}


def lists(service):
    users = [user["id"] for user in service.items("/users")]
    return [
        service.json(f"/users/{u}/recommendations", strategy=s)["items"] for u in users for s in STRATEGIES
    ]


@pytest.mark.parametrize(("origin", "target"), [("sqlite", "postgresql"), ("postgresql", "sqlite")])
def test_a_backup_moves_everything_to_the_other_database(running_service, tmp_path, origin, target):
    old, new = running_service(origin), running_service(target)
    fill(old)
    key, own_key = old.new_key("read", "u1"), new.new_key("read")
    old.rebuild()
    old.cli("export", tmp_path / "backup.zip")
    (job,) = old.items("/jobs", kind="export")
    refusal(old.get(job["result"]["url"]), 404)

    new.cli("import", "backup", tmp_path / "backup.zip")
    assert contents(new) == contents(old)
    assert lists(new) == lists(old)
    assert new.get("/songs/s6/audio").content == old.get("/songs/s6/audio").content
    ok(new.client(key).get("/users/u1"))
    ok(new.client(own_key).get("/users/u1"))

    imported(new, "backup", (tmp_path / "backup.zip").read_bytes())
    assert contents(new) == contents(old)
    new.play("newcomer", "new song")
    assert new.play_counts("newcomer") == {"new song": 1}


def test_exported_text_stays_text_in_a_spreadsheet(sqlite_service):
    for text in ODD_TEXT[:8]:
        sqlite_service.add_song(text, title=text)
    with ZipFile(io.BytesIO(download(sqlite_service))) as archive:
        rows = list(csv.DictReader(io.StringIO(archive.read("songs/00001.csv").decode("utf-8-sig"))))
    assert [(row["id"], row["title"]) for row in rows] == [(f"'{text}", f"'{text}") for text in ODD_TEXT[:8]]


def test_an_unfit_backup_or_service_is_refused_and_nothing_changes(sqlite_service):
    service = sqlite_service
    service.play("ana", "s1", "s2")
    backup = download(service)
    service.empty()
    assert "not a whole backup" in failure(service, "backup", backup[: len(backup) // 2])
    newer = rewritten(backup, "manifest.json", lambda data: data.replace(b'"album"', b'"aroma"'))
    assert "newer version" in failure(service, "backup", newer)
    shorter = rewritten(backup, "plays/00001.csv", lambda data: b"".join(data.splitlines(True)[:-1]))
    assert "1 rows of plays" in failure(service, "backup", shorter)
    assert service.json("/status")["songs"] == 0

    service.add_song("mine")
    assert "empty one" in failure(service, "backup", backup)
    assert service.json("/status")["songs"] == 1


def test_a_backup_cannot_point_the_service_at_other_files(sqlite_service, tmp_path):
    service, private = sqlite_service, tmp_path / "private.txt"
    private.write_text("private")
    for song, audio in {"a": f"file:{private}", "b": "upload:../../log"}.items():
        service.add_song(song)
        service.sql(update(songs).where(songs.c.id == song).values(audio=audio))
    backup = download(service)
    service.empty()
    imported(service, "backup", backup)
    assert service.sql(select(songs.c.id, songs.c.audio).order_by(songs.c.id)) == [("a", None), ("b", None)]


def test_only_an_admin_may_export_or_restore(sqlite_service):
    writer = sqlite_service.client(sqlite_service.new_key("write"))
    for method, path in [("POST", "/exports"), ("GET", "/exports/1"), ("POST", "/imports/backup")]:
        refusal(writer.request(method, path), 403)


def test_an_erased_listener_leaves_no_trace_in_a_backup_or_the_ranking(sqlite_service):
    service = sqlite_service
    service.play("stays", "shared", "theirs")
    service.play("also stays", "theirs")
    for user in ("secretive-1", "secretive-2"):
        imported(service, "plays", f"{user},shared,9\n", source="secretive radio")
        imported(service, "history", "Secretive Band,,Unknown,22 May 2014 20:11\n", user=user)

    def most_popular():
        service.rebuild()
        return service.json("/users/nobody/recommendations", strategy="popular")["items"][0]["id"]

    def traces():
        with ZipFile(io.BytesIO(download(service))) as archive:
            return [name for name in archive.namelist() if b"secretive" in archive.read(name).lower()]

    assert (most_popular(), len(traces())) == ("shared", 4)
    ok(service.delete("/users/secretive-1"))
    ok(service.delete("/users/secretive-2"))
    assert (traces(), most_popular()) == ([], "theirs")


def test_a_restore_resumes_after_the_worker_is_killed(sqlite_service):
    service = sqlite_service
    imported(service, "plays", table(2))
    backup = download(service)
    service.empty()
    job = under_way(service, send(service, "backup", backup))
    kill_worker(service, job)
    assert service.json(f"/jobs/{job.id}")["done"] < ROWS
    # The rebuild that follows has tests of its own.
    eventually(lambda: service.items("/jobs", kind="rebuild"))
    ok(service.delete(f"/jobs/{job.id}"))
    assert service.sql(select(func.count(), func.sum(plays.c.plays)))[0] == (ROWS, 2 * ROWS)
