"""Who may write at once.

There is one turn to write, so that code which reads and then writes is free of races. SQLite allows no other
way. On PostgreSQL a transaction that writes only some listeners' plays or ratings goes without the turn, and
locks their rows in `users`. It waits only a moment for any lock and then starts again, so it is never part of
a deadlock for long enough to be one.
"""

import time

from sqlalchemy import Connection

from segue.db.dialect import MOMENT_MS, NAMES, TURN


class NeedsTurn(Exception):
    """A transaction that began without the turn must change the catalogue, and somebody else is doing so."""


def is_shared(db: Connection) -> bool:
    """Whether this is a write transaction that others may be writing beside."""
    return "has_turn" in db.get_execution_options()


def take_turn(db: Connection) -> bool:
    """Whether the transaction has the turn, or could get it within a moment."""
    deadline = time.monotonic() + MOMENT_MS / 1000
    while not db.get_execution_options().get("has_turn", True):
        if db.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({TURN})").scalar():
            db.execution_options(has_turn=True)
        elif time.monotonic() > deadline:
            return False
        else:
            time.sleep(0.002)
    return True


def hold_names_still(db: Connection) -> bool:
    """Before matching new listens. False if songs are being named, which this transaction cannot see yet."""
    if db.get_execution_options().get("has_turn", True):
        return True
    return bool(db.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock_shared({NAMES})").scalar())


def wait_for_new_listens(db: Connection) -> None:
    """Before matching stored listens again, so that none that was matched by the old names is missed."""
    if is_shared(db):
        db.exec_driver_sql(f"SELECT pg_advisory_xact_lock({NAMES})")
