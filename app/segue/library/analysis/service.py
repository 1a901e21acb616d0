"""Asking for songs to be analysed."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, select, update

from segue.db.dialect import among
from segue.db.tables import Record, songs
from segue.jobs.kinds import Kind
from segue.jobs.service import enqueue, enqueue_many
from segue.library.analysis.jobs import ANALYSE
from segue.library.analysis.state import mark_unanalysed
from segue.library.songs.audio import discard_upload, source_of


def request_analysis(db: Connection, keys: Collection[int], *, parent: int | None = None) -> None:
    """Queue a job, with the params `song` (its key) and `audio`, for each of these songs that has audio."""
    if not keys:
        return
    pending = update(songs).where(among(db, songs.c.key, keys), songs.c.audio.is_not(None))
    pending = pending.values(analysis="pending", analysis_error=None).returning(songs.c.key, songs.c.audio)
    by_kind = defaultdict(list)
    for key, audio in sorted(db.execute(pending).all()):
        by_kind[_kind_for(audio)].append({"song": key, "audio": audio})
    for kind, params in by_kind.items():
        enqueue_many(db, kind, params, parent=parent)


def analyse_upload(db: Connection, key: int, name: str) -> Record:
    audio, song = f"upload:{name}", songs.c.key == key
    discard_upload(db, db.scalar(select(songs.c.new_audio).where(song)))
    db.execute(update(songs).where(song).values(new_audio=audio, analysis="pending", analysis_error=None))
    return enqueue(db, _kind_for(audio), {"song": key, "audio": audio})


def resume_analyses(db: Connection) -> None:
    """Queue jobs for the songs that are pending and have none, as after a restore."""
    pending = songs.c.analysis == "pending"
    mark_unanalysed(db, pending, songs.c.audio.is_(None), songs.c.new_audio.is_(None))
    waiting = db.execute(select(songs.c.key, songs.c.new_audio).where(pending)).all()
    request_analysis(db, [key for key, upload in waiting if not upload])
    if uploads := [{"song": key, "audio": upload} for key, upload in waiting if upload]:
        enqueue_many(db, ANALYSE, uploads)


def _kind_for(audio: str) -> Kind:
    return source.analysis if (source := source_of(audio)) else ANALYSE
