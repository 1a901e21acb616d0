"""The scan job, and the schedule that keeps the music folders scanned."""

import time
from pathlib import Path

from sqlalchemy import Connection, func, select

from segue.core.clock import has_passed
from segue.db.tables import Record
from segue.db.transactions import reading, writing
from segue.jobs.kinds import Kind, Schedule
from segue.jobs.service import enqueue
from segue.jobs.tables import jobs
from segue.library.songs.audio import file_audio
from segue.sources.scans.folders import get_scan_settings, music_folders

SCAN = Kind("scan", for_admins=True)


def request_scan(db: Connection, folders: list[Path], only: Path | None = None) -> Record:
    """The job carries the folders, as a worker on another machine has another data folder."""
    params = {"folders": [file_audio(folder) for folder in folders], "only": only and file_audio(only)}
    return enqueue(db, SCAN, params, once=True)


def _scan_when_due(last_at: float | None) -> float | None:
    """Scan when a worker starts, and then each time that the folders have had their rest."""
    now, rest_s = time.time(), get_scan_settings().scan_every_s
    if last_at and not has_passed(rest_s, since=last_at):
        return last_at
    if folders := music_folders():
        with reading() as db:
            latest = select(func.max(func.coalesce(jobs.c.finished_at, now))).where(jobs.c.kind == SCAN.name)
            busy_at: float = db.scalar(latest) or 0
        if last_at and not has_passed(rest_s, since=busy_at):
            return busy_at
        with writing() as db:
            request_scan(db, folders)
    return now


SCAN_WHEN_DUE = Schedule("scan-when-due", 2, _scan_when_due)
