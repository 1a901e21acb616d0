"""Waking idle workers. A message names only a queue, and a worker also looks in the database each second, so
a message that is lost costs a second's delay, and one that comes twice costs nothing."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import ColumnElement, Connection, select

from segue.db.counting import count
from segue.db.tables import Record
from segue.db.transactions import reading
from segue.jobs.kinds import Queue
from segue.jobs.tables import is_ready, jobs, workers

log = logging.getLogger(__name__)

LEASE_S = 15

# A request never waits for the broker, which may be away.
_sender = ThreadPoolExecutor(1, thread_name_prefix="wakeup")
_pending: set[Queue] = set()
_pending_lock = threading.Lock()


def holds_lease() -> ColumnElement[bool]:
    """A lease from the future was taken before the clock was set back. A live worker soon renews it."""
    now = time.time()
    return workers.c.seen_at.between(now - LEASE_S, now + LEASE_S)


def live_workers(db: Connection) -> list[Record]:
    return list(db.execute(select(workers).where(holds_lease())))


def gpu_is_served(db: Connection) -> bool:
    """Whether a live worker with a GPU takes the `gpu` queue."""
    return any(worker.device == "cuda" and worker.slots.get("gpu") for worker in live_workers(db))


def wake_soon(queue: Queue) -> None:
    with _pending_lock:
        if queue not in _pending:
            _pending.add(queue)
            _sender.submit(_wake, queue)


def _wake(queue: Queue) -> None:
    from segue.jobs.broker import WORK_TASK, get_celery

    with _pending_lock:
        _pending.discard(queue)
    try:
        for _ in range(_workers_wanted(queue)):
            get_celery().send_task(WORK_TASK, queue=queue)
    except Exception as error:
        log.warning(
            "Could not wake a worker, so %s jobs start a second late: %s", queue, type(error).__name__
        )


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
