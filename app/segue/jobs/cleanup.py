"""Clearing away what ended jobs and killed processes leave behind."""

import shutil
import time
from contextlib import suppress

from sqlalchemy import delete, select

from segue.core import storage
from segue.core.settings import get_settings
from segue.core.units import DAY_S, HOUR_S
from segue.db.transactions import reading, writing
from segue.jobs.kinds import Schedule
from segue.jobs.service import is_open
from segue.jobs.tables import jobs

KEPT_S = {"succeeded": DAY_S, "cancelled": DAY_S, "failed": 30 * DAY_S}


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
    old = {
        name for name, time_s in storage.modified_times("incoming").items() if time_s < time.time() - HOUR_S
    }
    with reading() as db:
        needed = set(db.scalars(select(jobs.c.file).where(is_open, jobs.c.file.is_not(None))))
    for name in old - needed:
        storage.remove(name)


def _sweep_scratch(_memory: None) -> None:
    for path in get_settings().folder("scratch").iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - DAY_S:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


SWEEP_SCRATCH = Schedule("sweep-scratch", HOUR_S, _sweep_scratch)
FORGET_OLD_JOBS = Schedule("forget-old-jobs", 300, _forget_old_jobs)
REMOVE_STRAY_UPLOADS = Schedule("remove-stray-uploads", HOUR_S, _remove_stray_uploads)
