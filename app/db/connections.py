"""Reading, and writing in transactions."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from sqlalchemy import URL, Connection, Engine, make_url

from app.db.dialect import WRITE_WAIT_S, begin_writing, connect
from app.errors import Unavailable
from app.settings import get_settings

log = logging.getLogger(__name__)

# Threads queue here rather than at the database, where each would hold a connection and, on SQLite, poll.
_write_turn = threading.Lock()


@cache
def get_engine() -> Engine:
    settings = get_settings()
    if settings.database_url:
        return connect(make_url(settings.database_url.get_secret_value()))
    return connect(URL.create("sqlite", database=str(settings.folder() / "segue.db")))


def reading() -> Connection:
    """A connection for a `with` block. Each statement sees all that was committed before it."""
    return get_engine().connect()


@contextmanager
def writing() -> Iterator[Connection]:
    """A transaction that commits when the block ends. Everyone else's writes wait for it: keep it short."""
    callbacks: list[Callable[[], None]] = []
    if not _write_turn.acquire(timeout=WRITE_WAIT_S):
        raise Unavailable("The database is too busy to take this write. Try again shortly.")
    try:
        with get_engine().connect() as db:
            db.execution_options(after_commit=callbacks)
            begin_writing(db)
            yield db
            db.commit()
    finally:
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
