"""Making songs new again when all who played them are gone."""

from sqlalchemy import select

from segue.db.tables import plays, songs
from segue.db.transactions import reading
from segue.jobs.running import Job
from segue.library.songs.service import mark_played, touch_songs


def refresh_played(job: Job) -> dict[str, int]:
    """A job of its own, as it reads every play: an index by song would slow each import many times over."""
    with reading() as db:
        flagged = set(db.scalars(select(songs.c.key).where(songs.c.played)))
    unplayed = flagged - _songs_with_plays()
    if unplayed:
        with job.chunk() as db:
            touch_songs(db, unplayed, played=False)
        # One may have been played just now, while its flag was still set.
        replayed = unplayed & _songs_with_plays()
        with job.chunk() as db:
            mark_played(db, replayed)
    return {"songs": len(unplayed)}


def _songs_with_plays() -> set[int]:
    with reading() as db:
        return set(db.scalars(select(plays.c.song_key).distinct().where(plays.c.plays > 0)))
