"""Clearing away what ended jobs and killed processes leave behind."""

import time

from sqlalchemy import delete, select

from app import storage
from app.db.connections import reading, writing
from app.jobs.kinds import Schedule
from app.jobs.service import is_open
from app.jobs.tables import jobs

HOUR = 3600
KEPT_S = {"succeeded": 24 * HOUR, "cancelled": 24 * HOUR, "failed": 30 * 24 * HOUR}


def _forget_old_jobs(_memory: None) -> None:
    open_jobs = select(jobs.c.id).where(is_open)
    for state, kept_s in KEPT_S.items():
        old = select(jobs.c.id).where(
            jobs.c.state == state,
            jobs.c.finished_at < time.time() - kept_s,
            jobs.c.parent.is_(None) | jobs.c.parent.not_in(open_jobs),
        )
        with writing() as db:
            db.execute(delete(jobs).where(jobs.c.id.in_(old.limit(10_000))))


def _remove_stray_uploads(_memory: None) -> None:
    # An upload is stored before its job is committed, so a young one may yet be claimed.
    old = {name for name, time_s in storage.modified_times("incoming").items() if time_s < time.time() - HOUR}
    with reading() as db:
        needed = set(db.scalars(select(jobs.c.file).where(is_open, jobs.c.file.is_not(None))))
    for name in old - needed:
        storage.remove(name)


FORGET_OLD_JOBS = Schedule("forget-old-jobs", 300, _forget_old_jobs)
REMOVE_STRAY_UPLOADS = Schedule("remove-stray-uploads", HOUR, _remove_stray_uploads)
