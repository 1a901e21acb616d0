"""Celery events, from which Flower and its like show each job. They only report what the database holds, and
may be lost. They carry no parameters, results or errors, which can name a listener."""

import logging
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from sqlalchemy import Connection

from segue.core.settings import get_settings
from segue.db.tables import Record
from segue.db.transactions import after_commit

log = logging.getLogger(__name__)

# Nothing waits for the broker, which may be away.
_sender = ThreadPoolExecutor(1, thread_name_prefix="events")
_unsent: deque[tuple[str, dict[str, Any]]] = deque(maxlen=10_000)


def announce(db: Connection, job: Record, change: str) -> None:
    """`change` is `started`, `retried` or the state that the job ends in."""
    fields: dict[str, Any] = {"uuid": str(job.id), "name": job.kind, "routing_key": job.queue}
    # A job that is cancelled in its queue has no worker, but every event must name one.
    fields["hostname"] = job.worker or "unclaimed"
    if change == "started" and job.attempt == 1:
        after_commit(db, partial(send, "task-received", **fields))
    elif change == "succeeded":
        fields["runtime"] = max(time.time() - job.created_at, 0)
    elif change == "failed":
        fields["exception"] = f"GET /jobs/{job.id} has the reason."
    after_commit(db, partial(send, "task-revoked" if change == "cancelled" else f"task-{change}", **fields))


def send(event: str, **fields: Any) -> None:
    # No monitor can listen to the folder broker.
    if get_settings().broker_url:
        _unsent.append((event, fields))
        _sender.submit(_send_all)


def _send_all() -> None:

    from segue.jobs.broker import get_celery

    if not _unsent:
        return
    celery = get_celery()
    try:
        with celery.events.default_dispatcher(buffer_while_offline=False) as dispatcher:
            while _unsent:
                event, fields = _unsent.popleft()
                dispatcher.hostname = fields.pop("hostname")
                dispatcher.send(event, **fields)
    except Exception as error:
        _unsent.clear()
        log.debug("Events were dropped: %s", type(error).__name__)
