"""The rebuild job, and the schedule that spares anyone from remembering it."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, func, select, update

from segue.core.clock import has_passed
from segue.core.settings import get_settings
from segue.core.units import HOUR_S
from segue.db.counting import count
from segue.db.tables import Record, songs, state, users
from segue.db.transactions import reading, writing
from segue.jobs.kinds import Kind, Schedule
from segue.jobs.service import any_open, enqueue
from segue.jobs.tables import jobs
from segue.recommend.profiles.jobs import REBUILD_PROFILES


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
# Lists read each listener and every changed song live, so fewer changes than this share of the songs and
# plays would teach a new snapshot too little to be worth writing.
WORTHWHILE_SHARE = 0.005
# Nor is each such change worth starting a worker's process for, which takes seconds of CPU.
REFIT_EVERY_S = HOUR_S / 2


@dataclass
class Changes:
    """What one worker has seen since the last rebuild, on its monotonic clock."""

    revision: int
    first_at: float
    last_at: float
    # When these changes were last found too few, and whether they have been given to the profiles alone.
    too_few_at: float | None = None
    refitted: bool = False


def rebuild_unless_under_way() -> None:
    with writing() as db:
        if not any_open(db, jobs.c.kind == REBUILD.name):
            enqueue(db, REBUILD)


def measure_data(db: Connection) -> dict[str, int]:
    """A full rebuild's result keeps this, for later changes to be weighed against."""
    plays = select(func.coalesce(func.sum(users.c.plays), 0)).scalar_subquery().label("plays")
    row = db.execute(select(state.c.songs_revision, state.c.listeners_revision, plays)).one()
    return {str(name): int(value) for name, value in row._asdict().items()}


def _rebuild_when_due(seen: Changes | None) -> Changes | None:
    """Once changes have stopped for a moment, or have gone on for too long, rebuild if they are worth it."""
    settings, now = get_settings(), time.monotonic()
    with reading() as db:
        revision, rebuilt = db.execute(select(data_revision, state.c.rebuilt_revision)).one()
        if revision == rebuilt:
            return None
        if not seen or seen.revision != revision:
            seen = Changes(revision, seen.first_at if seen and not seen.too_few_at else now, now)
        settled = now - seen.last_at >= settings.rebuild_quiet_s
        overdue = now - seen.first_at >= settings.rebuild_longest_wait_s
        just_weighed = seen.too_few_at and now - seen.too_few_at < min(settings.rebuild_every_s, 60)
        if just_weighed or not (settled or overdue):
            return seen
        if any_open(db, jobs.c.kind.in_((REBUILD.name, REBUILD_PROFILES.name))):
            return seen
        last = _last_full_rebuild(db)
        if not _has_rested(last):
            return seen
        worthwhile, refitted_lately = _is_worthwhile(db, last), _refitted_lately(db)
    if worthwhile:
        rebuild_unless_under_way()
        return None
    if not (seen.refitted or refitted_lately):
        with writing() as db:
            enqueue(db, REBUILD_PROFILES, {"users": None, "method": None, "force": False}, once=True)
        seen.refitted = True
    seen.too_few_at = now
    return seen


def _refitted_lately(db: Connection) -> bool:
    ended = jobs.c.state == "succeeded", jobs.c.queue == REBUILD_PROFILES.queue
    alone = jobs.c.kind == REBUILD_PROFILES.name, jobs.c.parent.is_(None)
    at = db.scalar(select(func.max(jobs.c.finished_at)).where(*ended, *alone))
    return at is not None and not has_passed(REFIT_EVERY_S, since=at)


def _last_full_rebuild(db: Connection) -> Record | None:
    ended = select(jobs).where(jobs.c.state.in_(("succeeded", "failed")), jobs.c.queue == REBUILD.queue)
    full = ended.where(jobs.c.kind == REBUILD.name, jobs.c.params == {})
    return db.execute(full.order_by(jobs.c.id.desc()).limit(1)).first()


def _has_rested(last: Record | None) -> bool:
    if last is None:
        return True
    if last.state == "failed":
        return has_passed(REST_AFTER_FAILURE_S, since=last.finished_at)
    rest_s = REST_PER_SECOND_WORKED * last.result["seconds"]
    return has_passed(min(rest_s, LONGEST_REST_S), since=last.finished_at)


def _is_worthwhile(db: Connection, last: Record | None) -> bool:
    then = last and last.result and last.result.get("data")
    if not last or not then or has_passed(get_settings().rebuild_every_s, since=last.finished_at):
        return True
    now = measure_data(db)
    changed_songs = count(db, select(songs.c.key).where(songs.c.revision > then["songs_revision"]))
    changes = max(changed_songs, *(abs(now[name] - then[name]) for name in ("plays", "listeners_revision")))
    return bool(changes >= int(WORTHWHILE_SHARE * (count(db, songs) + now["plays"])))


REBUILD_WHEN_SETTLED = Schedule("rebuild-when-settled", 1, _rebuild_when_due)
