"""Holding off every write but one job's own, as a restore must. A write either commits before the hold
does, or is refused."""

from sqlalchemy import BigInteger, Column, Connection, Table, Text, func, insert, select

from segue.core.errors import Unavailable
from segue.db.driver import Prepared
from segue.db.locks import is_shared
from segue.db.tables import metadata, policy

# At most one row.
write_hold = Table(
    "write_hold",
    metadata,
    Column("job", BigInteger, primary_key=True, autoincrement=False),
    Column("reason", Text, nullable=False),
    info=policy(in_backup=False, personal=False),
)

# Nobody else can queue a job during a hold, so each job from this id on is the holder or one that it queued.
first_free_job = select(func.coalesce(func.max(write_hold.c.job), 0)).scalar_subquery()


_holds = Prepared(lambda _: select(write_hold))


class WritesHeld(Unavailable):
    pass


def hold_writes(db: Connection, job: int, reason: str) -> None:
    if is_shared(db):
        # Every write reads this table, so this waits for those that are under way.
        db.exec_driver_sql("LOCK TABLE write_hold")
    db.execute(insert(write_hold), {"job": job, "reason": reason})


def refuse_if_held(db: Connection, *, job: int | None = None) -> None:
    for holder, reason in _holds(db):
        if job is None or job < holder:
            raise WritesHeld(f"{reason} (job {holder}). Try again once it has ended.")
