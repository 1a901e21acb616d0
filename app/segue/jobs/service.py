"""Queueing jobs, and ending them."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select, update

from segue.core import storage
from segue.core.errors import Conflict, NotFound
from segue.db.holds import hold_writes, write_hold
from segue.db.tables import Record
from segue.db.transactions import after_commit
from segue.db.upserts import upsert
from segue.jobs import events
from segue.jobs.kinds import KINDS, Kind, Queue
from segue.jobs.tables import jobs
from segue.jobs.wakeup import wake_soon

OPEN = ("queued", "running", "waiting")
is_open = jobs.c.state.in_(OPEN)

Params = Mapping[str, Any]


def enqueue(
    db: Connection,
    kind: Kind,
    params: Params | None = None,
    *,
    file: str | None = None,
    user_key: int | None = None,
    parent: int | None = None,
    delay_s: float = 0,
    once: bool = False,
) -> Record:
    """Queue a job. With `once`, a job of this kind with the same params that has not started will do."""
    params = dict(params or {})
    if once:
        same = select(jobs).where(
            jobs.c.state == "queued",
            jobs.c.queue == kind.queue,
            jobs.c.kind == kind.name,
            jobs.c.params == params,
            jobs.c.attempt == 0,
        )
        # Locked, so that it cannot be claimed and run before the write that counts on it commits.
        if job := db.execute(same.limit(1).with_for_update(read=True, skip_locked=True)).first():
            return job
    _wake(db, kind.queue)
    row = _new_row(kind, parent, delay_s) | {"params": params, "file": file, "user_key": user_key}
    job = db.execute(insert(jobs).returning(jobs), row).one()
    if kind.holds_writes:
        hold_writes(db, job.id, kind.holds_writes)
    return job


def enqueue_many(db: Connection, kind: Kind, params: Sequence[Params], *, parent: int | None = None) -> None:
    common = {name: [value] * len(params) for name, value in _new_row(kind, parent).items()}
    upsert(db, jobs, {"params": params, **common})
    _wake(db, kind.queue)


def _new_row(kind: Kind, parent: int | None, delay_s: float = 0) -> dict[str, Any]:
    row = {"kind": kind.name, "queue": kind.queue, "parent": parent, "created_at": time.time()}
    return row | _queued(delay_s)


def _queued(delay_s: float) -> dict[str, Any]:
    now = time.time()
    return {"state": "queued", "queued_at": now, "run_after": now + delay_s}


def get_job(db: Connection, job_id: int, *, user_key: int | None = None) -> Record:
    """With `user_key`, only that listener's jobs exist."""
    job = db.execute(select(jobs).where(jobs.c.id == job_id)).first()
    if job is None or (user_key is not None and job.user_key != user_key):
        raise NotFound(f"There is no job {job_id}. Jobs are forgotten some time after they end.")
    return job


def any_open(db: Connection, *conditions: ColumnElement[bool]) -> bool:
    return bool(db.scalar(select(exists().where(is_open, *conditions))))


def what_parts_wait_out(db: Connection, job_id: int) -> str | None:
    """The error of an open job among this one's children, or theirs."""
    children = select(jobs.c.id, jobs.c.error).where(jobs.c.parent == job_id, is_open)
    for child in db.execute(children.where(jobs.c.error.is_not(None) | (jobs.c.state == "waiting"))).all():
        if error := child.error or what_parts_wait_out(db, child.id):
            return str(error)
    return None


def end(db: Connection, job: Record, state: str, *, result: Any = None, error: str | None = None) -> None:
    ending: dict[str, Any] = {"state": state, "error": error, "result": result, "finished_at": time.time()}
    if state == "succeeded":
        ending |= {"done": job.done if job.total is None else job.total, "checkpoint": None}
    db.execute(update(jobs).where(jobs.c.id == job.id), ending)
    events.announce(db, job, state)
    if (kind := KINDS.get(job.kind)) and kind.holds_writes:
        db.execute(delete(write_hold).where(write_hold.c.job == job.id))
    if state != "succeeded":
        for child in db.execute(select(jobs).where(jobs.c.parent == job.id, is_open)).all():
            end(db, child, "cancelled")
        if kind and kind.on_failure:
            kind.on_failure(db, get_job(db, job.id))
    if job.file:
        after_commit(db, partial(storage.remove, job.file))
    if job.parent and not any_open(db, jobs.c.parent == job.parent):
        requeue(db, jobs.c.id == job.parent, jobs.c.state == "waiting")


def requeue(db: Connection, *conditions: ColumnElement[bool], delay_s: float = 0, **changes: Any) -> None:
    changes |= _queued(delay_s)
    for queue in set(db.scalars(update(jobs).where(*conditions).values(changes).returning(jobs.c.queue))):
        _wake(db, queue)


def cancel(db: Connection, job: Record) -> None:
    """A running job stops at its next chunk; what it has committed stays."""
    if job.state in OPEN:
        end(db, job, "cancelled")
    elif job.state != "cancelled":
        raise Conflict(f"Job {job.id} has already {job.state}, so there is nothing to cancel.")


def why_no_retry(job: Record) -> str | None:
    if job.state not in ("failed", "cancelled"):
        return f"Only a failed or cancelled job can be retried, and job {job.id} is neither."
    if job.file or "file_name" in job.params:
        return f"The upload of job {job.id} was removed when the job ended. Upload it again."
    return None


def retry(db: Connection, job: Record) -> None:
    if reason := why_no_retry(job):
        raise Conflict(reason)
    events.announce(db, job, "retried")
    requeue(db, jobs.c.id == job.id, crashes=0, done=0, checkpoint=None, error=None, finished_at=None)


def _wake(db: Connection, queue: Queue) -> None:
    after_commit(db, partial(wake_soon, queue))
