"""Holding off every write but one job's own, as a restore must. The hold is checked under the write lock,
so a write either commits before the hold does or is refused."""

from sqlalchemy import BigInteger, Column, Connection, Table, Text, func, select

from segue.core.errors import Unavailable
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


class WritesHeld(Unavailable):
    pass


def refuse_if_held(db: Connection, *, job: int | None = None) -> None:
    # As text, since every write runs it.
    hold = db.exec_driver_sql("SELECT job, reason FROM write_hold").first()
    if hold and (job is None or job < hold.job):
        raise WritesHeld(f"{hold.reason} (job {hold.job}). Try again once it has ended.")
