"""Finding the stored songs that descriptions may mean."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from segue.db.dialect import among
from segue.db.tables import Record, credits, songs
from segue.library.songs.artists import read_aliases
from segue.library.songs.identity import Identity, are_copies, likeness

COLUMNS = songs.c["key", "id", "identity", "recording", "deleted", "missing", "hidden"]


class Candidate(NamedTuple):
    row: Record
    identity: Identity


class Namesakes:
    """The songs, deleted ones too, that have any of these lookups or MusicBrainz ids."""

    def __init__(self, db: Connection, lookups: Collection[int], mbids: Collection[str]) -> None:
        self._by_key: dict[int, Candidate] = {}
        # By lookup or id; and by lookup with an album or an ISRC.
        self._having: dict[object, dict[int, Candidate]] = defaultdict(dict)
        named = select(credits.c.lookup, *COLUMNS).join_from(
            credits, songs, songs.c.key == credits.c.song_key
        )
        for query, values in ((named, lookups), (select(songs.c.mbid, *COLUMNS), mbids)):
            column = query.selected_columns[0]
            for row in (
                db.execute(query.where(among(db, column, values), column.is_not(None))) if values else ()
            ):
                if row.key not in self._by_key and row.identity:
                    self._by_key[row.key] = Candidate(row, Identity.load(row.identity))
                if found := self._by_key.get(row.key):
                    for mark in (row[0], (row[0], found.identity.album), (row[0], found.identity.isrc)):
                        self._having[mark][row.key] = found

    def near(self, identity: Identity, lookups: Iterable[int | None]) -> list[Candidate]:
        """Those that it may be. Of a composer's hundreds of "Allegro", only its own album's can be."""
        marks: list[object] = [lookup for lookup in lookups if lookup]
        if identity.generic and identity.album:
            marks = [(lookup, part) for lookup in marks for part in (identity.album, 0, identity.isrc or 0)]
        found: dict[int, Candidate] = {}
        for mark in (*marks, identity.mbid):
            found |= self._having.get(mark, {})
        return list(found.values())

    def has(self, values: Iterable[int | str | None], key: int | None) -> bool:
        """Whether this song has one of these lookups or ids."""
        return any(key in self._having.get(value, ()) for value in values)


def best_first(identity: Identity, candidates: Iterable[Candidate]) -> list[Candidate]:
    """Equals are settled by id and not by age, so that the order in which songs arrived does not matter."""
    ordered = sorted(
        candidates, key=lambda song: (song.row.deleted, song.row.missing, song.row.hidden, song.row.id)
    )
    return sorted(ordered, key=lambda song: likeness(identity, song.identity), reverse=True)


def find_copies(db: Connection, described: Sequence[Mapping[str, Any]]) -> list[list[Record]]:
    """For each description, the rows of the songs that it is a copy of, deleted ones too, best first."""
    aliases = read_aliases(db)
    identities = [Identity.of(song, aliases) for song in described]
    lookups = {lookup for identity in identities for lookup in identity.lookups()}
    namesakes, found = Namesakes(db, lookups, {identity.mbid for identity in identities if identity.mbid}), []
    for identity in identities:
        near = namesakes.near(identity, identity.lookups())
        copies = best_first(identity, (song for song in near if are_copies(identity, song.identity)))
        found.append([song.row.key for song in copies])
    wanted = select(songs).where(among(db, songs.c.key, {key for keys in found for key in keys}))
    rows = {row.key: row for row in db.execute(wanted)}
    return [[rows[key] for key in keys] for keys in found]
