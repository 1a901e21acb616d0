"""Waking idle workers. A message names only a queue, and the worker takes its jobs from the database, so a
message that is lost costs a second's delay, and one that comes twice costs nothing."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import Connection, select

from segue.db.counting import count
from segue.db.tables import Record
from segue.db.transactions import reading
from segue.jobs.kinds import Queue
from segue.jobs.tables import is_ready, jobs, workers

log = logging.getLogger(__name__)

LEASE_S = 15

# A request never waits for the broker, which may be away.
_ringer = ThreadPoolExecutor(1, thread_name_prefix="bell")
_pending: set[Queue] = set()
_pending_lock = threading.Lock()


def live_workers(db: Connection) -> list[Record]:
    return list(db.execute(select(workers).where(workers.c.seen_at > time.time() - LEASE_S)))


def ring_soon(queue: Queue) -> None:
    with _pending_lock:
        if queue not in _pending:
            _pending.add(queue)
            _ringer.submit(_ring, queue)


def _ring(queue: Queue) -> None:
    from segue.jobs.broker import WORK_TASK, get_celery

    with _pending_lock:
        _pending.discard(queue)
    try:
        for _ in range(_workers_wanted(queue)):
            get_celery().send_task(WORK_TASK, queue=queue)
    except Exception as error:
        log.warning("Could not wake a worker, so %s jobs will wait: %s", queue, type(error).__name__)


def _workers_wanted(queue: Queue) -> int:
    """Busy processes look for more work when they finish, so messages never pile up behind them."""
    with reading() as db:
        slots = {worker.name: worker.slots.get(queue, 0) for worker in live_workers(db)}
        running = select(jobs.c.worker, jobs.c.pid).distinct().where(jobs.c.state == "running")
        # A process takes either interactive jobs alone, or any of the others.
        interactive = jobs.c.queue == "interactive"
        for holder in db.execute(running.where(interactive if queue == "interactive" else ~interactive)):
            slots[holder.worker] = slots.get(holder.worker, 0) - 1
        idle = sum(max(free, 0) for free in slots.values())
        return count(db, select(jobs.c.id).where(is_ready(), jobs.c.queue == queue).limit(idle))
