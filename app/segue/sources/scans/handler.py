"""The scan job, and its last step: having the new audio analysed."""

import os
from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, exists, select

from segue.db.counting import count
from segue.db.dialect import among
from segue.db.tables import songs
from segue.db.transactions import reading
from segue.jobs.running import Job
from segue.jobs.waves import wave_size
from segue.library.analysis.jobs import ANALYSE
from segue.library.analysis.service import request_analysis
from segue.library.analysis.state import failed_for_now
from segue.library.songs.audio import file_of
from segue.sources.scans.reading import read_folders
from segue.sources.scans.report import Progress, Report
from segue.sources.scans.saving import save_changes
from segue.sources.scans.tables import files

# A song whose disk is not mounted stays in line until it is.
_to_analyse = (
    select(songs.c.key)
    .where((songs.c.analysis == "none") | failed_for_now)
    .where(songs.c.audio.startswith("file:"), songs.c.new_audio.is_(None))
    .where(exists().where(files.c.song == songs.c.id, files.c.state == "present"))
)


def scan(job: Job) -> dict[str, Any]:
    job.wait_for_turn()
    progress = Progress(job)
    if progress.wave is None:
        only = job.params["only"] and _path_of(job.params["only"])
        read_folders(progress, [_path_of(folder) for folder in job.params["folders"]], only)
        save_changes(progress)
        with reading() as db:
            job.total = job.done + count(db, _to_analyse)
    while True:
        finished = progress.wave or []
        with progress.chunk() as db:
            _count_outcomes(db, progress.report, finished)
            job.done += len(finished)
            progress.wave = _next_wave(db, job, after=max(finished, default=0))
            if not progress.wave:
                job.total = job.done
                return asdict(progress.report)
        job.wait_for_turn()


def _next_wave(db: Connection, job: Job, after: int) -> list[int]:
    following = _to_analyse.where(songs.c.key > after).order_by(songs.c.key)
    keys = list(db.scalars(following.limit(wave_size(db, ANALYSE))))
    request_analysis(db, keys, parent=job.id)
    return keys


def _count_outcomes(db: Connection, report: Report, wave: list[int]) -> None:
    query = select(*songs.c["audio", "analysis", "analysis_error"])
    for song in db.execute(query.where(among(db, songs.c.key, wave), songs.c.audio.startswith("file:"))):
        if song.analysis == "failed":
            report.reject(_path_of(song.audio), song.analysis_error)
        report.analysed += song.analysis == "done"


def _path_of(audio: str) -> bytes:
    return os.fsencode(file_of(audio) or "")
