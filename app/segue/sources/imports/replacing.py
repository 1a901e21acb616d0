"""What a table that is the whole catalogue takes out of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from more_itertools import sliced
from sqlalchemy import Connection, select

from segue.db.dialect import among
from segue.db.tables import songs
from segue.jobs.running import Job
from segue.library.songs.service import touch_songs
from segue.sources.imports.jobs import SONGS_OF_OTHER_SOURCES

SONGS_PER_CHUNK = 2000


@dataclass(frozen=True)
class Withdrawal:
    ids: Sequence[str]
    # How many songs an import could withdraw.
    catalogue_size: int

    @property
    def objection(self) -> str | None:
        """A file that leaves out most of the catalogue was more likely cut short, or is another file."""
        if 2 * len(self.ids) <= self.catalogue_size:
            return None
        return (
            f"This file would withdraw {len(self.ids):,} of the catalogue's {self.catalogue_size:,} songs, "
            f"such as {self.ids[0]!r}. If that is meant, import it with force=true."
        )


def plan_withdrawal(db: Connection, named: set[str]) -> Withdrawal:
    elsewhere = {key for column in SONGS_OF_OTHER_SOURCES for key in db.scalars(select(column))}
    current = select(songs.c.key, songs.c.id).where(
        songs.c.origin.in_(("catalogue", "history")), ~songs.c.deleted, ~songs.c.withdrawn
    )
    ids = [song_id for key, song_id in db.execute(current.order_by(songs.c.key)) if key not in elsewhere]
    return Withdrawal([song_id for song_id in ids if song_id not in named], len(ids))


def withdraw(job: Job, ids: Sequence[str]) -> None:
    """A withdrawn song keeps its fields, audio and plays, and is back when a later file names it."""
    for some in sliced(ids, SONGS_PER_CHUNK):
        with job.chunk() as db:
            touch_songs(
                db, db.scalars(select(songs.c.key).where(among(db, songs.c.id, some))).all(), withdrawn=True
            )
