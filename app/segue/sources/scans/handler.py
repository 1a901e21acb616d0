"""The scan job, and its last step: having the new audio analysed."""

import os
from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, exists, select, update

from segue.db.counting import count
from segue.db.dialect import among
from segue.db.tables import songs
from segue.db.transactions import reading
from segue.jobs.running import Job
from segue.jobs.waves import wave_size
from segue.library.analysis.jobs import ANALYSE
from segue.library.analysis.service import request_analysis
from segue.library.songs.audio import file_of
from segue.sources.scans.reading import read_folders
from segue.sources.scans.report import Progress
from segue.sources.scans.saving import save_changes
from segue.sources.scans.tables import files, scanned_songs

# A song whose disk is not mounted stays in line until it is.
_to_analyse = (
    select(scanned_songs.c.song_key)
    .join(songs, songs.c.key == scanned_songs.c.song_key)
    .where(scanned_songs.c.unanalysed, songs.c.audio.startswith("file:"), songs.c.new_audio.is_(None))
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
        tried = _outcomes(progress, finished)
        with progress.chunk() as db:
            done_with = update(scanned_songs).where(among(db, scanned_songs.c.song_key, tried))
            db.execute(done_with.values(unanalysed=False))
            job.done += len(finished)
            progress.wave = _next_wave(db, job, after=max(finished, default=0))
            if not progress.wave:
                job.total = job.done
                return asdict(progress.report)
        job.wait_for_turn()


def _next_wave(db: Connection, job: Job, after: int) -> list[int]:
    following = _to_analyse.where(scanned_songs.c.song_key > after).order_by(scanned_songs.c.song_key)
    keys = list(db.scalars(following.limit(wave_size(db, ANALYSE))))
    request_analysis(db, keys, parent=job.id)
    return keys


def _outcomes(progress: Progress, wave: list[int]) -> list[int]:
    """Count a wave in the report, and return the songs that need no other try unless their files change."""
    with reading() as db:
        query = select(*songs.c["key", "audio", "analysis", "analysis_error"])
        heard = db.execute(query.where(among(db, songs.c.key, wave), songs.c.audio.startswith("file:"))).all()
    tried = []
    for song in heard:
        path = _path_of(song.audio)
        if song.analysis == "failed":
            progress.report.reject(path, song.analysis_error)
        progress.report.analysed += song.analysis == "done"
        if song.analysis == "done" or (song.analysis == "failed" and os.access(path, os.R_OK)):
            tried.append(song.key)
    return tried


def _path_of(audio: str) -> bytes:
    return os.fsencode(file_of(audio) or "")
