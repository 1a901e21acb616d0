"""Asking for songs to be analysed."""

from collections import defaultdict
from collections.abc import Collection, Sequence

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
    _enqueue(db, db.execute(pending).all(), parent=parent)


def analyse_again(db: Connection, outdated: Sequence[Record]) -> None:
    """For songs whose analysis is by another model. One that was `done` stays so, whatever comes of it."""
    request_analysis(db, [song.key for song in outdated if song.analysis != "done"])
    _enqueue(db, [song for song in outdated if song.analysis == "done"], again=True)


def await_upload(db: Connection, key: int, audio: str) -> None:
    """Have a song wait for the analysis of this upload, in place of any earlier one. Queues nothing."""
    song = songs.c.key == key
    discard_upload(db, db.scalar(select(songs.c.new_audio).where(song)))
    db.execute(update(songs).where(song).values(new_audio=audio, analysis="pending", analysis_error=None))


def analyse_upload(db: Connection, key: int, name: str, *, file_name: str = "") -> Record:
    await_upload(db, key, audio := f"upload:{name}")
    return enqueue(db, ANALYSE, {"song": key, "audio": audio, "file_name": file_name[:256]})


def resume_analyses(db: Connection) -> None:
    """Queue jobs for the songs that are pending and have none, as after a restore."""
    pending = songs.c.analysis == "pending"
    mark_unanalysed(db, pending, songs.c.audio.is_(None), songs.c.new_audio.is_(None))
    waiting = db.execute(select(songs.c.key, songs.c.new_audio).where(pending)).all()
    request_analysis(db, [key for key, upload in waiting if not upload])
    if uploads := [{"song": key, "audio": upload} for key, upload in waiting if upload]:
        enqueue_many(db, ANALYSE, uploads)


def _enqueue(db: Connection, waiting: Sequence[Record], *, parent: int | None = None, **params: bool) -> None:
    by_kind = defaultdict(list)
    for song in sorted(waiting, key=lambda song: song.key):
        by_kind[_kind_for(song.audio)].append({"song": song.key, "audio": song.audio, **params})
    for kind, each in by_kind.items():
        enqueue_many(db, kind, each, parent=parent)


def _kind_for(audio: str) -> Kind:
    return source.analysis if (source := source_of(audio)) else ANALYSE
