import time

from sqlalchemy import BigInteger, Column, ColumnElement, Double, Index, Integer, Table, Text, bindparam

from segue.core.clock import SKEW_S
from segue.db.holds import first_free_job
from segue.db.tables import Json, Key, counter, metadata, partial_index, policy

jobs = Table(
    "jobs",
    metadata,
    Column("id", Key, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("queue", Text, nullable=False),
    # `waiting` is a job whose children have yet to end. Users see it as running.
    Column("state", Text, nullable=False),
    Column("params", Json, nullable=False),
    # An upload that only this job needs; it is removed when the job ends.
    Column("file", Text),
    Column("user_key", BigInteger),
    Column("parent", BigInteger),
    Column("checkpoint", Json),
    counter("done"),
    Column("total", BigInteger),
    Column("result", Json),
    # Why it failed or, while it is open, what it is waiting out.
    Column("error", Text),
    # Rises with each claim, which fences off a worker that lost the job without knowing.
    counter("attempt"),
    # Crashes since the job last saved progress, each by its weight.
    counter("crashes"),
    Column("worker", Text),
    Column("pid", Integer),
    Column("run_after", Double, nullable=False),
    # When `run_after` was set.
    Column("queued_at", Double),
    # A job that has reported no progress by then, on its worker's monotonic clock, is taken to hang.
    Column("stalls_at", Double),
    Column("created_at", Double, nullable=False),
    Column("finished_at", Double),
    Index("jobs_by_state", "state", "queue", "id"),
    partial_index("jobs_by_parent", "parent", "state", where="parent IS NOT NULL"),
    partial_index("jobs_by_user", "user_key", where="user_key IS NOT NULL"),
    sqlite_autoincrement=True,
    info=policy(in_backup=False, personal=True),
)

# A row is the lease on all the jobs that its worker holds.
workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    # For each queue, how many of the worker's processes take jobs from it.
    Column("slots", Json, nullable=False),
    Column("device", Text, nullable=False),
    Column("seen_at", Double, nullable=False),
    info=policy(in_backup=False, personal=False),
)


def is_ready() -> ColumnElement[bool]:
    """The jobs that a worker may claim at the moment when the statement is run."""
    now = bindparam("now", callable_=lambda: time.time(), type_=Double)
    clock_went_back = jobs.c.queued_at > now + SKEW_S
    due = (jobs.c.run_after <= now) | clock_went_back
    return (jobs.c.state == "queued") & due & (jobs.c.id >= first_free_job)
