"""What a song's row says of its analysis."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, func, select, update

from segue.audio.model import read_model_info
from segue.core.settings import get_settings
from segue.db.tables import Record, songs
from segue.library.songs.audio import discard_upload


def song_wanting(db: Connection, params: Mapping[str, Any]) -> Record | None:
    """The job's song, unless it has been deleted or given other audio since."""
    wanted = func.coalesce(songs.c.new_audio, songs.c.audio) == params["audio"]
    return db.execute(select(songs).where(songs.c.key == params["song"], wanted)).first()


def record_failure(db: Connection, job: Record) -> None:
    """The `on_failure` of every analysis job. The song keeps the audio and the vectors that it had."""
    failure = {"analysis": "failed", "analysis_error": job.error or "The analysis was cancelled."}
    failure["analysed_by"] = read_model_info(get_settings().model).name
    if song := song_wanting(db, job.params):
        db.execute(update(songs).where(songs.c.key == song.key).values(new_audio=None, **failure))
        discard_upload(db, song.new_audio)
