"""Running each schedule when it is due, on one worker among however many there are."""

import logging
import time

from sqlalchemy import select, update

from app.db.connections import reading, writing
from app.db.dialect import upsert_row
from app.jobs.kinds import Schedule
from app.jobs.registry import all_schedules
from app.jobs.tables import schedules

log = logging.getLogger(__name__)


def run_due_schedules() -> None:
    with reading() as db:
        not_due = set(db.scalars(select(schedules.c.name).where(schedules.c.due_at > time.time())))
    for name, schedule in all_schedules().items():
        if name not in not_due:
            try:
                _run(schedule)
            except Exception:
                log.exception("The schedule %s failed", name)


def _run(schedule: Schedule) -> None:
    this = update(schedules).where(schedules.c.name == schedule.name)
    with writing() as db:
        upsert_row(db, schedules, {"name": schedule.name, "due_at": 0.0})
        claim = this.where(schedules.c.due_at <= time.time()).values(due_at=time.time() + schedule.every_s)
        claimed = db.execute(claim.returning(schedules.c.memory)).first()
    if claimed and (memory := schedule.run(claimed.memory)) != claimed.memory:
        with writing() as db:
            db.execute(this.values(memory=memory))
