"""Restoring a backup. Rows keep their keys, so that ties break as they did and lists come out the same."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal
from zipfile import ZipFile

import polars as pl
from more_itertools import sliced
from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, Table, select, tuple_
from sqlalchemy.exc import DataError, IntegrityError

from segue.admin.backups import layout
from segue.admin.backups.audio import uploads_in_use, without_foreign_audio
from segue.core import storage
from segue.core.errors import Conflict, Invalid
from segue.db.backups import reserve_keys
from segue.db.counting import count
from segue.db.dialect import among
from segue.db.integers import insert_integers
from segue.db.tables import plays, songs, users
from segue.db.transactions import reading
from segue.db.upserts import upsert
from segue.formats.tabular.archives import DAMAGE, check_unzipped_size
from segue.jobs.running import Job
from segue.jobs.service import enqueue
from segue.library.analysis.service import resume_analyses
from segue.library.ingest.catching_up import catch_up_steps
from segue.library.listeners.service import touch_users
from segue.library.songs.service import next_revision
from segue.recommend.rebuilds.jobs import REBUILD
from segue.sources.scans.folders import music_folders
from segue.sources.scans.tables import files
from segue.sources.servers.restored import expect_earlier_servers
from segue.sources.servers.tables import links

CELLS_PER_CHUNK = 100_000
LISTENERS_PER_CHUNK = 2000
MAX_TABLE_FILE_BYTES = 2 << 30
NOT_EMPTY = "The service has songs, listeners or plays that this backup lacks. Restore into an empty one."
# A stored row came from this backup only if it agrees in these. One made here can share its key and id.
IDENTITY = {songs: ("key", "id", "added_at"), users: ("key", "id", "created_at", "plays")}


class Entry(BaseModel):
    rows: int
    columns: list[str]
    files: list[str]
    highest_key: int | None = None


class Manifest(BaseModel):
    segue_backup: Literal[1]
    tables: dict[str, Entry]


def restore(job: Job) -> dict[str, Any]:
    """Rows that are there already are left alone, so a restore that was cut short can be sent again."""
    with storage.local_path(job.file) as path, _opened(path) as archive:
        entries = _read_manifest(archive)
        audio = [name for name in archive.namelist() if layout.AUDIO_NAME.fullmatch(name)]
        rows = sum(entry.rows for entry in entries.values())
        if job.checkpoint is None:
            _begin(job, archive, entries, total=rows + len(audio))
        if "rebuild" not in job.checkpoint:
            _write_tables(job, archive, entries, set(audio))
            _write_audio(job, archive, audio[job.done - rows :])
            _finish(job, entries)
    notes = [
        f"The data is restored, but the rebuild {child.state}. Run `segue rebuild`."
        for child in job.wait_for_children()
        if child.state != "succeeded"
    ]
    if (scanned := entries.get(files)) and scanned.rows and not music_folders():
        notes.append(
            "Scanned songs are recommended, but play only once `segue scan DIR` has found their files."
        )
    tallies = {str(table.name): entries[table].rows for table in (songs, users)} | {"audio_files": len(audio)}
    return {"imported": rows, "skipped": 0, "rejected": 0, "errors": [], "notes": notes, **tallies}


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            sizes = [member.file_size for member in archive.infolist()]
            check_unzipped_size(sum(sizes), path, limit=sum(sizes))
            yield archive
    except (*DAMAGE, KeyError, pl.exceptions.PolarsError, DataError, IntegrityError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise Invalid(f"This is not a whole backup as `segue export` wrote it ({cause}).") from error


def _read(archive: ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > MAX_TABLE_FILE_BYTES:
        raise Invalid(f"{name} is larger than any file that `segue export` writes.")
    return archive.read(name)


def _read_manifest(archive: ZipFile) -> dict[Table, Entry]:
    newer = Invalid("This backup was written by a newer version of Segue. Upgrade Segue to restore it.")
    try:
        entries = Manifest.model_validate_json(_read(archive, layout.MANIFEST)).tables
    except ValidationError as error:
        raise newer if error.errors()[0]["type"] == "literal_error" else error from None
    known = {table: entries.pop(table.name) for table in layout.kept_tables() if table.name in entries}
    if entries or any(layout.unknown_columns(table, entry.columns) for table, entry in known.items()):
        raise newer
    return known


def _begin(job: Job, archive: ZipFile, entries: dict[Table, Entry], *, total: int) -> None:
    """Read it all before writing any, so that a backup which is refused changes nothing."""
    shared = 0
    for table in (songs, users, *entries.keys() - {songs, users}):
        rows = 0
        for name in entries[table].files:
            frame = layout.decode(table, _read(archive, name))
            rows += len(frame)
            if table in IDENTITY:
                with reading() as db:
                    shared += _count_stored(db, table, frame)
            job.progress(0, total)
        if rows != entries[table].rows:
            raise Invalid(
                f"The backup has {rows:,} rows of {table.name}, and should have {entries[table].rows:,}."
            )
    with job.chunk() as db:
        if shared != count(db, songs) + count(db, users):
            raise Conflict(NOT_EMPTY)
        for table, entry in entries.items():
            if entry.highest_key and table.name != "keys":
                reserve_keys(db, table, entry.highest_key)
        job.checkpoint, job.total = {}, total


def _count_stored(db: Connection, table: Table, frame: pl.DataFrame) -> int:
    """How many of these songs or listeners are there already."""
    stored = select(*table.c[IDENTITY[table]]).where(among(db, table.c.key, frame["key"].to_list()))
    return len({*map(tuple, db.execute(stored))} & set(frame.select(IDENTITY[table]).iter_rows()))


def _write_tables(job: Job, archive: ZipFile, entries: dict[Table, Entry], uploads: set[str]) -> None:
    position = 0
    for table, entry in entries.items():
        if position + entry.rows <= job.done:
            position += entry.rows
            continue
        for name in entry.files:
            frame = layout.decode(table, _read(archive, name))
            frame = without_foreign_audio(frame, uploads) if table is songs else frame
            start, position = position, position + len(frame)
            size = 1000 if layout.holds_vectors(table) else CELLS_PER_CHUNK // frame.width
            for chunk in frame.slice(max(0, job.done - start)).iter_slices(size):
                with job.chunk() as db:
                    _write_rows(db, table, chunk)

                    job.done += len(chunk)
                    job.checkpoint = {"rows": job.done}


def _write_rows(db: Connection, table: Table, chunk: pl.DataFrame) -> None:
    if table is plays and not _overlaps(db, chunk):
        insert_integers(db, plays, {column.name: column.cast(pl.Int64).to_numpy() for column in chunk})
        return
    columns = layout.to_columns(table, chunk)
    if table is songs:
        columns["revision"] = [next_revision(db)] * len(columns["key"])
    if table.name == "keys":
        # The service may have keys of its own by now, and nothing names a key by its number.
        del columns["id"]
    upsert(db, table, columns)


def _overlaps(db: Connection, chunk: pl.DataFrame) -> bool:
    """Whether any stored plays lie among these, which are in the order of their keys."""
    pairs, pair = chunk.select("user_key", "song_key"), tuple_(*plays.primary_key)
    between = (pair >= tuple_(*pairs.row(0)), pair <= tuple_(*pairs.row(-1)))
    return (
        db.scalar(select(plays.c.user_key).where(*between).order_by(*plays.primary_key).limit(1)) is not None
    )


def _write_audio(job: Job, archive: ZipFile, names: list[str]) -> None:
    with reading() as db:
        wanted = uploads_in_use(db)
    for name in names:
        if name in wanted:
            with archive.open(name) as file:
                storage.save(name, file)
        job.progress(job.done + 1)


def _finish(job: Job, entries: dict[Table, Entry]) -> None:
    with reading() as db:
        steps, listeners = catch_up_steps(db), db.scalars(select(users.c.key)).all()
    for step in steps:
        with job.chunk() as db:
            step(db)
    # A server may have kept a history of which it saw only a part.
    for keys in sliced(listeners, LISTENERS_PER_CHUNK):
        with job.chunk() as db:
            touch_users(db, keys)
    with job.chunk() as db:
        if links not in entries:
            expect_earlier_servers(db)
        resume_analyses(db)
        next_revision(db)
        job.checkpoint = {"rebuild": enqueue(db, REBUILD, parent=job.id).id}
