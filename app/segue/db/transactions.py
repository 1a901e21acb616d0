"""Reading, and writing in transactions."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import TypeVar

from sqlalchemy import URL, Connection, Engine, make_url
from sqlalchemy.exc import DBAPIError

from segue.core import logs
from segue.core.errors import Unavailable
from segue.core.outages import DISK_FULL, describe_outage
from segue.core.settings import get_settings
from segue.db.dialect import WRITE_WAIT_S, begin_writing, connect
from segue.db.holds import refuse_if_held
from segue.db.locks import NeedsTurn

log = logging.getLogger(__name__)

FULL_REMEMBERED_S = 5
TOO_BUSY = "The database is too busy to take this write. Try again shortly."
# PostgreSQL's codes for a lock that was not had in time, and for a deadlock.
LOCK_ERRORS = ("55P03", "40P01")

Result = TypeVar("Result")


class Contended(Unavailable):
    pass


# Threads queue here rather than at the database, where each would hold a connection and, on SQLite, poll.
_write_turn = threading.Lock()
_found_full_at = -math.inf


@cache
def get_engine() -> Engine:
    settings = get_settings()
    if settings.database_url:
        return connect(make_url(settings.database_url.get_secret_value()))
    return connect(URL.create("sqlite", database=str(settings.folder() / "segue.db")))


def reading() -> Connection:
    """A connection for a `with` block. Each statement sees all that was committed before it."""
    return get_engine().connect()


def writing(*, despite_hold: bool = False) -> AbstractContextManager[Connection]:
    """A transaction that commits when the block ends. It has the turn, for which other writes wait: keep it
    short. `despite_hold` is for what must go on during a restore, and touches no song, listener or play."""
    return _transaction(with_turn=True, despite_hold=despite_hold)


def write_for_listeners(write: Callable[[Connection], Result], *, patient: bool = True) -> Result:
    """Run a transaction that finds its listeners first, and then writes only their plays, listens or ratings.

    It may be run several times. Without `patient`, it raises `Contended` where it would have to wait.
    """
    deadline = time.monotonic() + WRITE_WAIT_S
    while get_engine().name != "sqlite":
        try:
            with _transaction(with_turn=False) as db:
                return write(db)
        except (NeedsTurn, DBAPIError) as error:
            if isinstance(error, DBAPIError) and getattr(error.orig, "sqlstate", None) not in LOCK_ERRORS:
                raise
            if not patient or time.monotonic() > deadline:
                raise Contended(TOO_BUSY) from None
            if isinstance(error, NeedsTurn):
                break
    with writing() as db:
        return write(db)


@contextmanager
def _transaction(*, with_turn: bool, despite_hold: bool = False) -> Iterator[Connection]:
    global _found_full_at
    callbacks: list[Callable[[], None]] = []
    if with_turn and not _write_turn.acquire(timeout=WRITE_WAIT_S):
        raise Unavailable(TOO_BUSY)
    try:
        with get_engine().connect() as db:
            db.execution_options(after_commit=callbacks)
            begin_writing(db, with_turn=with_turn)
            if not despite_hold:
                refuse_if_held(db, job=logs.job_id.get())
            yield db
            db.commit()
    except DBAPIError as error:
        if describe_outage(error) == DISK_FULL:
            _found_full_at = time.monotonic()
        raise
    finally:
        if with_turn:
            _write_turn.release()
    for callback in callbacks:
        try:
            callback()
        except Exception:
            # The write stands, so it must not be reported as failed. Sweeps make up for what was missed.
            log.exception("A step after a commit failed")


def after_commit(db: Connection, callback: Callable[[], None]) -> None:
    """Call back once this transaction has committed, and never if it rolls back."""
    db.get_execution_options()["after_commit"].append(callback)


def was_just_full() -> bool:
    """The database's disk may be on another machine, where only a refused write tells of it."""
    return time.monotonic() < _found_full_at + FULL_REMEMBERED_S
