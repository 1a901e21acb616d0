"""Where an erased listener's data outlasts their rows: in files, other rows and unused space."""

import re
import shutil
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from more_itertools import sliced
from sqlalchemy import Connection, delete, select, tuple_, update

from segue.admin.backups.jobs import EXPORT, RESTORE, archive_name
from segue.core import storage
from segue.core.settings import get_settings
from segue.db.backups import reading_one_moment
from segue.db.dialect import WRITE_WAIT_S, is_sqlite
from segue.db.tables import Record, state
from segue.db.transactions import reading
from segue.jobs.running import Job, Later
from segue.jobs.service import is_open
from segue.jobs.tables import jobs
from segue.recommend.lists.store import FOLDER as SNAPSHOTS
from segue.recommend.mixes.tables import mix_draws, mixes
from segue.sources.fetching.jobs import FETCH
from segue.sources.imports.jobs import IMPORT_PLAYS

ROWS_PER_READ = 10_000
ROWS_PER_CHUNK = 200
WITHHELD = "This text was removed when a listener was erased."
# Messages quote no more of a cell than this.
QUOTED_CHARS = 40
# For `segue export` to start downloading an export that has only just ended.
DOWNLOAD_GRACE_S = 5


def list_files() -> dict[str, list[str]]:
    """Uploads and exports in the storage, and this machine's scratch files."""
    scratch = [path.name for path in get_settings().folder("scratch").iterdir()]
    return {"incoming": list(storage.modified_times("incoming")), "scratch": scratch}


def remove_files(listed: dict[str, list[str]], ended_jobs: Sequence[Sequence[int]]) -> None:
    """Remove what `list_files` found, and the exports of the jobs that were then running."""
    ended = [job_id for job_id, _ in ended_jobs]
    written_at, now = storage.modified_times("incoming"), time.time()
    with reading() as db:
        needed = set(db.scalars(select(jobs.c.file).where(is_open, jobs.c.file.is_not(None))))
        exports = {
            archive_name(job_id) for job_id in db.scalars(select(jobs.c.id).where(jobs.c.kind == EXPORT.name))
        }
        current = db.scalar(select(state.c.snapshot))
    unwanted = {*listed["incoming"], *map(archive_name, ended)} & written_at.keys() - needed
    for name in unwanted:
        # An upload is stored before its job is committed, so a young one may yet be claimed.
        if 0 <= now - written_at[name] < (DOWNLOAD_GRACE_S if name in exports else WRITE_WAIT_S):
            raise Later(1)
        storage.remove(name)
    for name in listed["scratch"]:
        _remove(get_settings().folder("scratch") / name)
    # Copies of snapshots that are in a remote storage.
    for copy in (get_settings().data_dir / SNAPSHOTS).glob("*/"):
        if copy.is_dir() and copy.name != current:
            _remove(copy)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def remove_from_mixes(job: Job, song_ids: Collection[str]) -> None:
    """Take these songs out of what other listeners' mixes hold, and have held."""

    def without(value: Any) -> Any:
        if isinstance(value, dict):
            return value | {"songs": without(value["songs"])}
        return [song for song in value if song not in song_ids]

    for column in (*mixes.c["songs", "taste"], *mix_draws.c["songs", "unheard"]) if song_ids else ():
        key = column.table.primary_key
        filled = select(column, *key).where(column.is_not(None))
        with reading_one_moment() as db:
            rows = db.execute(filled, execution_options={"yield_per": ROWS_PER_READ})
            holding = [row for row in rows if without(row[0]) != row[0]]
        for some in sliced(holding, ROWS_PER_CHUNK):
            with job.chunk() as db:
                for value, *its_key in some:
                    unchanged = tuple_(*key) == tuple_(*its_key), column == value
                    db.execute(update(column.table).where(*unchanged).values({column: without(value)}))


def redact_jobs(job: Job, user_ids: Collection[str], song_keys: Collection[int]) -> None:
    """Remove from ended jobs each text that names one of these listeners, and each message of the kinds that
    quote anyone's rows, since it cannot be told whose. Jobs for one of these songs go altogether."""
    naming, song_keys = _pattern_for(user_ids), set(song_keys)
    quoting = {IMPORT_PLAYS.name, RESTORE.name, *([FETCH.name] if song_keys else [])}
    ended, last = select(jobs).where(~is_open).order_by(jobs.c.id).limit(ROWS_PER_READ), 0
    while True:
        with reading() as db:
            if not (page := db.execute(ended.where(jobs.c.id > last)).all()):
                return
        last = page[-1].id
        gone = [row.id for row in page if row.params.get("song") in song_keys]
        changes = [(row.id, new) for row in page if (new := _redactions(row, naming, row.kind in quoting))]
        with job.chunk() as db:
            db.execute(delete(jobs).where(jobs.c.id.in_(gone)))
            for job_id, new in changes:
                db.execute(update(jobs).where(jobs.c.id == job_id, ~is_open).values(new))


def _pattern_for(user_ids: Collection[str]) -> re.Pattern[str]:
    """Each id as a whole word, as it is, as `repr` spells it, or cut short."""
    spellings = {spelling for user in user_ids for spelling in (user, repr(user)[1:-1])}
    words = (
        re.escape(text[:QUOTED_CHARS]) + (r"(?![^\W_])" if len(text) < QUOTED_CHARS else "")
        for text in spellings
    )
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(words)})")


def _redactions(row: Record, naming: re.Pattern[str], quotes_rows: bool) -> dict[str, Any]:
    def redacted(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: redacted(part) for name, part in value.items()}
        if isinstance(value, list):
            return list(map(redacted, value))
        return WITHHELD if isinstance(value, str) and (quotes_rows or naming.search(value)) else value

    # A job that can be retried needs its params.
    names = ("error", "result", "checkpoint", *(["params"] if row.file else []))
    stored = row._mapping
    return {name: new for name in names if (new := redacted(stored[name])) != stored[name]}


def compact_database() -> None:
    """SQLite overwrites deleted rows, but its log keeps old pages, and a page keeps scraps of rows that moved
    to another. PostgreSQL reuses the space by itself, and its files are not the service's."""
    with reading() as db:
        if is_sqlite(db):
            # First too, so that a long read is waited for before the costly step, and not after it.
            _empty_log(db)
            db.exec_driver_sql("VACUUM")
            _empty_log(db)


def _empty_log(db: Connection) -> None:
    # Writers wait while this waits for readers, and an export reads for minutes.
    db.exec_driver_sql("PRAGMA busy_timeout=2000")
    try:
        busy = db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
    finally:
        db.exec_driver_sql(f"PRAGMA busy_timeout={WRITE_WAIT_S * 1000}")
    if busy:
        raise Later(10)
