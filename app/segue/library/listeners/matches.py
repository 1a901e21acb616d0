"""Which song a listen means, when it gives names rather than an id."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, select

from segue.db.dialect import among
from segue.db.tables import Record, songs

# Songs of one name that differ in length by more than this are different recordings.
SAME_LENGTH_S = 5


def match_songs(
    db: Connection,
    mbids: Sequence[str | None],
    recordings: Sequence[str | None],
    durations_s: Sequence[float | None] | None = None,
) -> list[int | None]:
    """A song key, or None, for each listen: by MBID first, then by artist and title."""
    by_mbid, by_name = _copies(db, songs.c.mbid, mbids), _copies(db, songs.c.recording, recordings)
    return [
        _likeliest(by_mbid.get(mbid) or by_name.get(name), length_s)
        for mbid, name, length_s in zip(mbids, recordings, durations_s or [None] * len(mbids), strict=True)
    ]


def _copies(
    db: Connection, column: ColumnElement[str], values: Sequence[str | None]
) -> dict[str | None, list[Record]]:
    """The songs that have each value: those that can be listed first, and then the oldest."""
    copies: dict[str | None, list[Record]] = defaultdict(list)
    if wanted := set(values) - {None}:
        query = select(column, songs.c.key, songs.c.duration_s).where(
            among(db, column, wanted), column.is_not(None)
        )
        for song in db.execute(query.order_by(*songs.c["deleted", "missing", "hidden", "key"])):
            copies[song[0]].append(song)
    return copies


def _likeliest(copies: list[Record] | None, length_s: float | None) -> int | None:
    """One artist can have two songs called "Intro"; their lengths tell them apart."""
    if not copies:
        return None
    alike = (song for song in copies if length_s and abs((song.duration_s or 0) - length_s) <= SAME_LENGTH_S)
    key: int = next(alike, copies[0]).key
    return key
