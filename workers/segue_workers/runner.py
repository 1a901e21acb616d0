"""Claiming jobs from the database and running their handlers."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import cycle
from typing import Any

from sqlalchemy import BindParameter, Connection, Select, bindparam, select, update

from segue.core import logs
from segue.core.errors import Problem, Unavailable
from segue.core.outages import OUTAGE_ERRORS, describe_outage
from segue.db.tables import Record
from segue.db.transactions import reading, writing
from segue.jobs import events, service
from segue.jobs.kinds import KINDS, Queue
from segue.jobs.running import ChildrenOpen, Job, Later, Lost, stall_time, stopping
from segue.jobs.tables import is_ready, jobs
from segue.jobs.wakeup import gpu_is_served
from segue_workers.handlers import handler_of

log = logging.getLogger(__name__)

# A job gets three tries where it crashed or hung. Being killed is seldom its fault, so that weighs less.
OWN_FAULT, KILLED, MOST_CRASHES = 4, 1, 12
OUTAGE_PAUSE_S = 2


def work(worker: str, queues: Sequence[Queue], device: str = "cpu") -> bool:
    """Run jobs until none is ready, always from the first queue that has one. Say whether there was any."""
    turns, worked = cycle((False, True)), False
    while not stopping.is_set() and (queue := first_with_work(queues, device)):
        if batch := _claim(worker, queue, newest=next(turns)):
            running, worked = logs.job_id.set(batch[0].id), True
            try:
                _run(batch)
            finally:
                logs.job_id.reset(running)
    return worked


def record_crash(db: Connection, job: Record, cause: str, *, weight: int = OWN_FAULT) -> None:
    """Try again, but not for ever: the job may be what kills its worker."""
    crashes = job.crashes + weight
    if crashes >= MOST_CRASHES:
        service.end(db, job, "failed", error=f"Gave up after several tries: {cause}.")
    else:
        service.requeue(db, jobs.c.id == job.id, delay_s=job.crashes / OWN_FAULT, crashes=crashes)
        events.announce(db, job, "retried")


@cache
def _ready_in(queue: Queue) -> Select[*tuple[Any, ...]]:
    """Kept, since an idle worker asks each second. A kind that this version lacks is left for a newer one."""
    known: BindParameter[Any] = bindparam("known", callable_=lambda: list(KINDS), expanding=True)
    return select(jobs).where(is_ready(), jobs.c.queue == queue, jobs.c.kind.in_(known)).limit(1)


def first_with_work(queues: Sequence[Queue], device: str) -> Queue | None:
    """It only reads, so an idle worker never takes the write lock."""
    with reading() as db:
        for queue in queues:
            if db.execute(_ready_in(queue)).first():
                left_for_a_gpu = queue == "gpu" and device != "cuda" and gpu_is_served(db)
                if not left_for_a_gpu:
                    return queue
    return None


def _claim(worker: str, queue: Queue, *, newest: bool) -> list[Job]:
    """Analyses may run in any order. They are taken from both ends of their queue in turn, so that an upload
    does not wait behind a whole catalogue."""
    in_line = _ready_in(queue).order_by(jobs.c.id.desc() if newest and queue == "gpu" else jobs.c.id)
    with writing(despite_hold=True) as db:
        if (first := db.execute(in_line).first()) is None:
            return []
        kind, ids = KINDS[first.kind], [first.id]
        # After a crash each job runs alone, so that a bad one takes no other with it.
        if kind.batch and not first.crashes:
            following = db.execute(in_line.limit(kind.batch))
            ids = [job.id for job in following if job.kind == kind.name and not job.crashes]
        claim = update(jobs).where(jobs.c.id.in_(ids)).returning(jobs)
        claim = claim.values(state="running", attempt=jobs.c.attempt + 1, stalls_at=stall_time(kind))
        rows = db.execute(claim.values(worker=worker, pid=os.getpid())).all()
        for row in rows:
            events.announce(db, row, "started")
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
        if (
            isinstance(outcome, Exception)
            and not isinstance(outcome, Problem)
            and not describe_outage(outcome)
        ):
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
        db.execute(update(jobs).where(this).values(state="waiting", error=None))
    elif isinstance(outcome, ChildrenOpen | Lost):
        service.requeue(db, this)
    elif isinstance(outcome, Later):
        service.requeue(db, this, delay_s=outcome.delay_s, error=None)
    elif outage := str(outcome) if isinstance(outcome, Unavailable) else describe_outage(outcome):
        if outage != job.error:
            log.warning("Job %d (%s) has to wait: %s", job.id, job.kind, outage)
        service.requeue(db, this, delay_s=OUTAGE_PAUSE_S, error=outage)
    elif isinstance(outcome, Problem):
        log.warning("Job %d (%s) failed: %s", job.id, job.kind, outcome)
        service.end(db, job, "failed", error=str(outcome))
    else:
        record_crash(db, job, f"it raised {type(outcome).__name__}; the worker's log has the details")
