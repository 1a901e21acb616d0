"""A song's analysis state. Only this package writes `analysis`, `analysis_error` and `analysed_by`."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select, update

from segue.db.dialect import among
from segue.db.tables import Record, songs
from segue.jobs.running import Job
from segue.library.analysis.model import get_analyser
from segue.library.songs.audio import discard_upload, is_playable

has_failed = songs.c.analysis == "failed"
# The job was cancelled or could not reach the audio, so the failure is no model's verdict, and may pass.
failed_for_now = has_failed & songs.c.analysed_by.is_(None)


def song_wanting(db: Connection, params: Mapping[str, Any]) -> Record | None:
    """The job's song, unless it has been deleted or given other audio since."""
    wanted = func.coalesce(songs.c.new_audio, songs.c.audio) == params["audio"]
    return db.execute(select(songs).where(songs.c.key == params["song"], wanted)).first()


def record_failure(db: Connection, job: Record) -> None:
    """The `on_failure` of every analysis job. The song keeps the audio and the vectors that it had."""
    if (song := song_wanting(db, job.params)) is None:
        return
    this = update(songs).where(songs.c.key == song.key)
    if not job.params.get("again"):
        error, verdict = job.error or "The analysis was cancelled.", get_analyser() if job.error else None
        db.execute(this.values(analysis="failed", analysis_error=error, analysed_by=verdict, new_audio=None))
        discard_upload(db, song.new_audio)
    # Its earlier analysis stands. A disk or a server may come back, but an expired link will not.
    elif job.error and not is_playable(song.audio):
        db.execute(this.values(analysed_by=get_analyser()))


def fail_for_now(db: Connection, job: Job, error: str) -> None:
    """End an analysis job whose audio is out of reach, and leave its song `failed_for_now`."""
    job.fail(db, error)
    db.execute(update(songs).where(songs.c.key == job.params["song"], has_failed).values(analysed_by=None))


def mark_unanalysed(db: Connection, *which: ColumnElement[bool]) -> None:
    """Put songs back to the state `none`, without queueing anything. They keep their vectors."""
    db.execute(update(songs).where(*which).values(analysis="none", analysis_error=None))


def drop_unheard_audio(db: Connection, params: Mapping[str, Any]) -> None:
    """Take a job's audio away from its song, unless the song was ever analysed."""
    unheard = songs.c.key == params["song"], songs.c.audio == params["audio"], songs.c.analysed_by.is_(None)
    db.execute(update(songs).where(*unheard).values(audio=None, analysis="none"))


def forget_analysis(db: Connection, keys: Collection[int]) -> None:
    """For songs that are being deleted. An upload that waited for its analysis is removed."""
    chosen = among(db, songs.c.key, keys)
    for upload in db.scalars(select(songs.c.new_audio).where(chosen, songs.c.new_audio.is_not(None))).all():
        discard_upload(db, upload)
    blank = dict.fromkeys(("analysis_error", "analysed_by", "new_audio", "heard"))
    db.execute(update(songs).where(chosen).values(analysis="none", **blank))
