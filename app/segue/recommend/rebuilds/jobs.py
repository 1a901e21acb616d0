"""The rebuild job, and the schedule that spares anyone from remembering it."""

import time

from sqlalchemy import Connection, select, update

from segue.core.settings import get_settings
from segue.core.units import HOUR_S
from segue.db.tables import Record, state
from segue.db.transactions import reading, writing
from segue.jobs.kinds import Kind, Schedule
from segue.jobs.service import any_open, enqueue
from segue.jobs.tables import jobs


def _leave_due(db: Connection, job: Record) -> None:
    """A rebuild that failed is tried again unasked; one that was cancelled waits for new data."""
    if job.state == "failed" and not job.params:
        db.execute(update(state).values(rebuilt_revision=0))


REBUILD = Kind("rebuild", on_failure=_leave_due)

data_revision = state.c.songs_revision + state.c.listeners_revision

# However busy the service, unasked rebuilds leave its workers free for most of the time.
REST_PER_SECOND_WORKED = 4
LONGEST_REST_S = 6 * HOUR_S
REST_AFTER_FAILURE_S = 60


def rebuild_unless_under_way() -> None:
    with writing() as db:
        if not any_open(db, jobs.c.kind == REBUILD.name):
            enqueue(db, REBUILD)


def _rebuild_when_settled(seen: dict[str, float] | None) -> dict[str, float] | None:
    """Rebuild once changes have stopped for a moment, or have gone on for too long."""
    settings, now = get_settings(), time.time()
    with reading() as db:
        revision, rebuilt = db.execute(select(data_revision, state.c.rebuilt_revision)).one()
        if revision == rebuilt:
            return None
        if not seen or seen["revision"] != revision:
            seen = {"revision": revision, "last": now, "first": seen["first"] if seen else now}
        settled = now - seen["last"] >= settings.rebuild_quiet_s
        overdue = now - seen["first"] >= settings.rebuild_longest_wait_s
        if not (settled or overdue) or any_open(db, jobs.c.kind == REBUILD.name):
            return seen
        if now < _rested_at(db):
            return seen
    rebuild_unless_under_way()
    return None


def _rested_at(db: Connection) -> float:
    ended = select(jobs).where(jobs.c.state.in_(("succeeded", "failed")), jobs.c.queue == REBUILD.queue)
    last = db.execute(ended.where(jobs.c.kind == REBUILD.name).order_by(jobs.c.id.desc()).limit(1)).first()
    if last is None:
        return 0
    rest_s = REST_PER_SECOND_WORKED * last.result["seconds"] if last.result else REST_AFTER_FAILURE_S
    return float(last.finished_at + min(rest_s, LONGEST_REST_S))


REBUILD_WHEN_SETTLED = Schedule("rebuild-when-settled", 1, _rebuild_when_settled)
