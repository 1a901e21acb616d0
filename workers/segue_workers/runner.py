"""Claiming jobs from the database and running their handlers."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle
from typing import Any

from sqlalchemy import Connection, Select, select, update

from segue.core import logs
from segue.core.errors import Problem, Unavailable
from segue.core.outages import OUTAGE_ERRORS, describe_outage
from segue.db.tables import Record
from segue.db.transactions import writing
from segue.jobs import service
from segue.jobs.kinds import KINDS, Queue
from segue.jobs.running import ChildrenOpen, Job, Later, Lost, stall_time, stopping
from segue.jobs.tables import is_ready, jobs
from segue_workers.handlers import handler_of

log = logging.getLogger(__name__)

# A job gets three tries where it crashed or hung. Being killed is seldom its fault, so that weighs less.
OWN_FAULT, KILLED, MOST_CRASHES = 4, 1, 12
OUTAGE_PAUSE_S = 2


def work(worker: str, queues: Sequence[Queue]) -> None:
    """Run jobs until none is ready, always from the first queue that has one."""
    turns = cycle((False, True))
    while not stopping.is_set() and (batch := _claim(worker, queues, newest=next(turns))):
        logs.job_id.set(batch[0].id)
        _run(batch)
    logs.job_id.set(None)


def record_crash(db: Connection, job: Record, cause: str, *, weight: int = OWN_FAULT) -> None:
    """Try again, but not for ever: the job may be what kills its worker."""
    crashes = job.crashes + weight
    if crashes >= MOST_CRASHES:
        service.end(db, job, "failed", error=f"Gave up after several tries: {cause}.")
    else:
        service.requeue(db, jobs.c.id == job.id, delay_s=job.crashes / OWN_FAULT, crashes=crashes)


def _claim(worker: str, queues: Sequence[Queue], *, newest: bool) -> list[Job]:
    """Analyses may run in any order. They are taken from both ends of their queue in turn, so that an upload
    does not wait behind a whole catalogue."""
    # A kind that this version lacks is left for a newer worker.
    ready = select(jobs).where(is_ready(), jobs.c.kind.in_(list(KINDS)))

    def in_line(queue: str) -> Select[*tuple[Any, ...]]:
        return ready.where(jobs.c.queue == queue).order_by(
            jobs.c.id.desc() if newest and queue == "gpu" else jobs.c.id
        )

    with writing(despite_hold=True) as db:
        heads = (db.execute(in_line(queue).limit(1)).first() for queue in queues)
        if (first := next(filter(None, heads), None)) is None:
            return []
        kind, ids = KINDS[first.kind], [first.id]
        # After a crash each job runs alone, so that a bad one takes no other with it.
        if kind.batch and not first.crashes:
            following = db.execute(in_line(first.queue).limit(kind.batch))
            ids = [job.id for job in following if job.kind == kind.name and not job.crashes]
        claim = update(jobs).where(jobs.c.id.in_(ids)).returning(jobs)
        claim = claim.values(state="running", attempt=jobs.c.attempt + 1, stalls_at=stall_time(kind))
        rows = db.execute(claim.values(worker=worker, pid=os.getpid())).all()
    return [Job(row, kind) for row in sorted(rows, key=lambda row: row.id)]


def _run(batch: list[Job]) -> None:
    kind = batch[0].kind
    try:
        handler = handler_of(kind)
        if kind.batch:
            handler(batch)
        else:
            result = handler(batch[0])
            with writing() as db:
                batch[0].succeed(db, result)
    except (Exception, Lost, Later, ChildrenOpen) as outcome:
        if isinstance(outcome, Exception) and not isinstance(outcome, Problem):
            log.exception("A job of kind %s crashed", kind.name)
        _settle_batch(batch, outcome)


def _settle_batch(batch: list[Job], outcome: BaseException) -> None:
    # The jobs stay ours while this process lives, so it must outlast a database that is away.
    while True:
        try:
            with writing(despite_hold=True) as db:
                for job in batch:
                    with suppress(Lost):
                        _settle(db, job.held_row(db), outcome)
            return
        except (*OUTAGE_ERRORS, Unavailable):
            if stopping.wait(OUTAGE_PAUSE_S):
                return


def _settle(db: Connection, job: Record, outcome: BaseException) -> None:
    this = jobs.c.id == job.id
    if isinstance(outcome, ChildrenOpen) and service.any_open(db, jobs.c.parent == job.id):
        db.execute(update(jobs).where(this).values(state="waiting"))
    elif isinstance(outcome, ChildrenOpen | Lost):
        service.requeue(db, this)
    elif isinstance(outcome, Later):
        service.requeue(db, this, delay_s=outcome.delay_s)
    elif isinstance(outcome, Unavailable) or describe_outage(outcome):
        service.requeue(db, this, delay_s=OUTAGE_PAUSE_S)
    elif isinstance(outcome, Problem):
        log.warning("Job %d (%s) failed: %s", job.id, job.kind, outcome)
        service.end(db, job, "failed", error=str(outcome))
    else:
        record_crash(db, job, f"it raised {type(outcome).__name__}; the worker's log has the details")
