from dataclasses import replace

from sqlalchemy import Connection, delete, select

from segue.db.tables import Record, songs
from segue.library.analysis.jobs import ANALYSE
from segue.library.analysis.state import record_failure
from segue.library.ingest.saving import forget_songs
from segue.library.ingest.tables import file_names
from segue.library.songs.audio import discard_upload


def _leave_nothing(db: Connection, job: Record) -> None:
    """The file goes, and so does a song that was made for it and that nothing else has named since."""
    if "song" not in job.params:
        discard_upload(db, job.params["audio"])
        return
    record_failure(db, job)
    key = job.params["song"]
    bare = songs.c.origin == "unlisted", ~songs.c.played, songs.c.audio.is_(None), songs.c.new_audio.is_(None)
    made = file_names.c.song_key == key, file_names.c.uploaded
    if db.scalar(
        select(songs.c.key).where(songs.c.key == key, *bare, select(file_names).where(*made).exists())
    ):
        forget_songs(db, [key])
        db.execute(delete(file_names).where(*made))


# Its params are `audio` and `file_name`, and then also `song`, once it has found one.
ADD_AUDIO = replace(ANALYSE, name="add-audio", on_failure=_leave_nothing)
