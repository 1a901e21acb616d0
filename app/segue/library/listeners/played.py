"""Jobs that bring songs into line with what has been played."""

from sqlalchemy import select

from segue.db.dialect import among
from segue.db.tables import listens, plays, songs
from segue.db.transactions import reading
from segue.jobs.running import Job
from segue.library.listeners.matches import match_again
from segue.library.songs.service import mark_played, touch_songs


def finish_plays(job: Job) -> dict[str, int]:
    """What plays left undone, rather than wait for a change to the catalogue."""
    with job.chunk() as db:
        mark_played(db, job.params["songs"])
        moved = match_again(db, among(db, listens.c.key, job.params["listens"]))
    return {"songs": len(job.params["songs"]) + moved}


def refresh_played(job: Job) -> dict[str, int]:
    """Make songs new again when all their plays are gone. It reads every play, since an index by song would
    slow each import many times over."""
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
