"""The scan job, and the schedule that keeps the music folders scanned."""

import time
from pathlib import Path
from urllib.parse import unquote_to_bytes

from sqlalchemy import Connection, func, select

from app.analysis.service import file_audio
from app.db.connections import reading, writing
from app.db.tables import Record
from app.jobs.kinds import Kind, Schedule
from app.jobs.service import enqueue
from app.jobs.tables import jobs
from app.scans.folders import get_scan_settings, music_folders

SCAN = Kind("scan", "app.scans.handler:scan")

STARTED_AT = time.time()


def request_scan(db: Connection, folders: list[Path], only: Path | None = None) -> Record:
    """The job carries the folders, as a worker on another machine has another data folder."""
    params = {"folders": [file_audio(folder) for folder in folders], "only": only and file_audio(only)}
    return enqueue(db, SCAN, params, once=True)


def path_of(audio: str) -> bytes:
    return unquote_to_bytes(audio.removeprefix("file:"))


def _scan_when_due(last_at: float | None) -> float | None:
    """Scan when a worker starts, and then each time that the folders have had their rest."""
    now, rest_s = time.time(), get_scan_settings().scan_every_s
    just_started = (last_at or 0) < STARTED_AT
    if not just_started and now < (last_at or 0) + rest_s:
        return last_at
    if folders := music_folders():
        with reading() as db:
            latest = select(func.max(func.coalesce(jobs.c.finished_at, now))).where(jobs.c.kind == SCAN.name)
            busy_at: float = db.scalar(latest) or 0
        if not just_started and now < busy_at + rest_s:
            return busy_at
        with writing() as db:
            request_scan(db, folders)
    return now


SCAN_WHEN_DUE = Schedule("scan-when-due", 2, _scan_when_due)
