"""A job as its handler sees it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import ColumnElement, Connection, select, update

from segue.core.errors import Conflict
from segue.core.settings import get_settings
from segue.db.dialect import POLL_MS, is_sqlite
from segue.db.holds import first_free_job
from segue.db.tables import Record
from segue.db.transactions import reading, writing
from segue.jobs import service
from segue.jobs.kinds import Kind
from segue.jobs.tables import jobs

# Set when this process is asked to stop; jobs then hand themselves back at their next chunk.
stopping = threading.Event()


class Lost(BaseException):
    """The job was cancelled or given to another worker. Not an `Exception`, so that no handler keeps it."""


class Later(BaseException):
    """Raise it to run again, from the checkpoint, after a delay. It does not count as a failure."""

    def __init__(self, delay_s: float = 0) -> None:
        self.delay_s = delay_s


class ChildrenOpen(BaseException):
    """The job runs again, from its checkpoint, once its children have ended."""


class Job:
    """A handler may be run again at any point after its last chunk, so it starts from `checkpoint`.

    Set `checkpoint`, `done` and `total` inside `with job.chunk() as db`, and they commit with the work.
    Raise a `Problem` to fail with its message; any other exception is a crash, and is tried again.
    """

    def __init__(self, row: Record, kind: Kind) -> None:
        self.id: int = row.id
        self.kind = kind
        self.params: dict[str, Any] = row.params
        self.file: str = row.file or ""
        self.user_key: int | None = row.user_key
        self.checkpoint: Any = row.checkpoint
        self.done: int = row.done
        self.total: int | None = row.total
        self._attempt: int = row.attempt
        self._saved_at = self._rest_until = time.monotonic()

    @contextmanager
    def chunk(self) -> Iterator[Connection]:
        """A write transaction that commits only while this worker still holds the job. Keep it to 100 ms."""
        time.sleep(max(self._rest_until - time.monotonic(), 0))
        if stopping.is_set():
            raise Later
        with writing() as db:
            started = time.monotonic()
            row = self.held_row(db)
            yield db
            progress = {"checkpoint": self.checkpoint, "done": self.done, "total": self.total}
            progress["stalls_at"] = stall_time(self.kind)
            if self.checkpoint != row.checkpoint:
                progress |= {"crashes": 0, "error": None}
            db.execute(update(jobs).where(jobs.c.id == self.id), progress)
            held_s, polled = time.monotonic() - started, is_sqlite(db)
        self._saved_at = time.monotonic()
        if polled:
            # SQLite's other writers poll for the lock, and would never find it free.
            self._rest_until = self._saved_at + min(held_s / 4, 2 * POLL_MS / 1000)

    def progress(self, done: int, total: int | None = None) -> None:
        """Report progress that needs no transaction, and stop here if cancelled. Cheap to call often."""
        self.done, self.total = done, self.total if total is None else total
        if time.monotonic() - self._saved_at > 0.5:
            with self.chunk():
                pass

    def wait_for_turn(self, *among: ColumnElement[bool]) -> None:
        """Return only once earlier jobs of this kind, and this job's own children, have ended."""
        same_kind = jobs.c.queue == self.kind.queue, jobs.c.kind == self.kind.name
        with reading() as db:
            if service.any_open(db, *same_kind, jobs.c.id < self.id, jobs.c.id >= first_free_job, *among):
                raise Later(1)
            if service.any_open(db, jobs.c.parent == self.id):
                raise ChildrenOpen

    def wait_for_parts(self, first: int) -> list[Record]:
        """The children from the id `first` on, which must all succeed. A retried job has earlier ones too."""
        parts = [child for child in self.wait_for_children() if child.id >= first]
        for part in parts:
            if part.state != "succeeded":
                raise Conflict(f"Its {part.kind} job {part.state}. {part.error or ''}".strip())
        return parts

    def wait_for_children(self) -> list[Record]:
        """The jobs queued with this one as `parent`, once all have ended. Until then it frees the worker."""
        with reading() as db:
            if service.any_open(db, jobs.c.parent == self.id):
                raise ChildrenOpen
            return list(db.execute(select(jobs).where(jobs.c.parent == self.id).order_by(jobs.c.id)))

    def succeed(self, db: Connection, result: Any) -> None:
        if self.total is not None:
            db.execute(update(jobs).where(jobs.c.id == self.id), {"total": self.total})
        service.end(db, self.held_row(db), "succeeded", result=result)

    def fail(self, db: Connection, error: str) -> None:
        service.end(db, self.held_row(db), "failed", error=error)

    def held_row(self, db: Connection) -> Record:
        mine = (jobs.c.id == self.id, jobs.c.attempt == self._attempt, jobs.c.state == "running")
        row = db.execute(select(jobs).where(*mine)).first()
        if row is None:
            raise Lost
        return row


def stall_time(kind: Kind) -> float:
    return time.monotonic() + kind.patience * get_settings().job_stall_s
