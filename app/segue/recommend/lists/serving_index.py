"""One snapshot with its listing, kept level with the songs in the database."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sqlalchemy import Connection, bindparam, select

from segue.core.units import DAY_S
from segue.db.driver import Prepared
from segue.db.tables import songs
from segue.engine.build import build
from segue.engine.inputs import NONE, Catalogue, Ints, Pool, Strategy
from segue.engine.log import Log
from segue.engine.snapshot import Snapshot
from segue.engine.stopwatch import Stopwatch
from segue.engine.trending import trending_scores
from segue.library.songs.vectors import genre_space
from segue.recommend.lists.catalogue import Songs, read_songs
from segue.recommend.lists.listing import Listing
from segue.recommend.lists.trending import NewPlays

# Blank rows for the songs that arrive before the next rebuild. Past them, a server grows the arrays.
SPARE_ROWS = 256
SPARE_SHARE = 0.02
_EPOCH = date(1970, 1, 1).toordinal()

# A deleted song keeps its row, unlisted, so that its plays count for any copy of it, now or later.
has_row = ~songs.c.deleted | (songs.c.played & songs.c.recording.is_not(None))


_CHANGED = (
    select(songs.c.key, songs.c.deleted, has_row)
    .where(songs.c.revision > bindparam("since"))
    .order_by(songs.c.revision, songs.c.key)
)


_stored = Prepared(lambda _: select(songs.c.key).where(songs.c.key == bindparam("key")))


@dataclass
class ServingIndex:
    snapshot: Snapshot
    listing: Listing
    labels: list[str]  # of the genre vectors
    revision: int  # it holds every change to a song up to this one
    last_listen: int  # the key of the last one that the snapshot knows
    # By filter, each with the revision at which it was last found to be right.
    pools: dict[Any, tuple[Pool, int]] = field(default_factory=dict)
    barred: dict[Any, tuple[Ints | None, int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._new_plays = NewPlays(self.last_listen)
        self._trending: NDArray[np.float32] | None = None
        self._trending_as_of: tuple[int, int] | None = None
        self._newest: tuple[NDArray[np.float64], int] | None = None
        self._find_history_rows()

    @classmethod
    def build(
        cls,
        catalogue: Songs,
        log: Log,
        *,
        labels: Sequence[str],
        revision: int,
        deleted: Sequence[int] = (),
        last_listen: int = 0,
        stopwatch: Stopwatch | None = None,
    ) -> "ServingIndex":
        facts = catalogue.facts
        snapshot = build(_described(catalogue), log, stopwatch=stopwatch)
        snapshot.songs.available[:], snapshot.songs.played[:] = facts.listed, facts.played
        snapshot.grow(SPARE_ROWS + int(SPARE_SHARE * len(facts.keys)))
        listing = Listing.of(catalogue)
        listing.make_room(len(snapshot.songs.available))
        listing.index.rows[list(deleted)] = NONE
        return cls(snapshot, listing, list(labels), revision, last_listen)

    @classmethod
    def blank(cls, db: Connection) -> "ServingIndex":
        """For serving before the first rebuild: every song is then a change."""
        return cls.build(read_songs(db, [], []), Log.of(sparse.csr_array((0, 0))), labels=[], revision=-1)

    def save(self, folder: Path) -> None:
        self.snapshot.save(folder)
        self.listing.save(folder)
        facts = {"labels": self.labels, "revision": self.revision, "last_listen": self.last_listen}
        (folder / "index.json").write_text(json.dumps(facts))

    @classmethod
    def load(cls, folder: Path) -> "ServingIndex":
        facts = json.loads((folder / "index.json").read_text())
        return cls(Snapshot.load(folder), Listing.load(folder), **facts)

    def is_of(self, db: Connection, revision: int) -> bool:
        """False once the database has been emptied, or restored from a backup, under a running process."""
        if self.listing.size == 0:
            return self.revision <= revision
        # Even a deleted song keeps its row in the table.
        return self.revision <= revision and bool(_stored(db, key=int(self.listing.facts.keys[0])))

    def catch_up(self, db: Connection, revision: int) -> None:
        """Take in the songs changed since. `revision` must have been read before this call."""
        changes = db.execute(_CHANGED, {"since": self.revision}).all()
        before = self.snapshot.songs
        if not self.labels and (space := genre_space(db)):
            self.labels = space.labels
        # A song that is deleted keeps what its row knew of it.
        remembered = [key for key, deleted, kept in changes if deleted and kept]
        unknown = np.setdiff1d(remembered, self.listing.facts.keys).tolist() if remembered else []
        if keys := unknown + [key for key, deleted, _ in changes if not deleted]:
            self._update(read_songs(db, keys, self.labels))
        if remembered:
            # A recording is named after one of its copies, so a new copy can rename a deleted song's.
            rows = np.flatnonzero(np.isin(self.listing.facts.keys, remembered)).astype(np.int32)
            named = read_songs(db, self.listing.facts.keys[rows].tolist(), [])
            self.snapshot.regroup(rows, named.facts.recordings)
        gone = self.listing.known_rows(key for key, deleted, _ in changes if deleted)
        self.snapshot.songs.available[gone] = False
        self.listing.index.rows[self.listing.facts.keys[gone]] = NONE
        # The engine makes these anew when it gains rows, or when songs move between recordings.
        regrouped = self.snapshot.songs is not before
        if regrouped:
            self.forget_pools()
        if regrouped or not np.array_equal(self.snapshot.songs.available, self.snapshot.everything.passing):
            self.snapshot.everything = self.snapshot.pool()
            self._find_history_rows()
        elif len(gone) or self.history_rows is not self.listing.index.rows:
            self._find_history_rows()
        self.revision = revision

    def forget_pools(self) -> None:
        self.pools.clear()
        self.barred.clear()

    def scores_for(self, db: Connection, strategy: Strategy) -> NDArray[np.floating] | None:
        """What the strategy ranks by, if the snapshot does not hold it."""
        if strategy == "newest":
            return self._newest_scores()
        return self._trending_scores(db) if strategy == "trending" else None

    def _newest_scores(self) -> NDArray[np.float64]:
        if not self._newest or self._newest[1] != self.revision:
            facts = self.listing.facts
            # In days. Songs of one date come in the order in which they were added, the latest first.
            added = facts.added / DAY_S
            scores = np.where(facts.released > 0, facts.released - _EPOCH + added * 1e-6, added)
            self._newest = scores, self.revision
        return self._newest[0]

    def _trending_scores(self, db: Connection) -> NDArray[np.float32] | None:
        """They are the same for everyone, until a play or a song changes them."""
        plays = self._new_plays
        plays.catch_up(db)
        if self._trending_as_of != (as_of := (plays.last_key, self.revision)):
            rows = self.history_rows.take(plays.song_keys, mode="clip")
            self._trending = trending_scores(self.snapshot, rows[rows != NONE], plays.at[rows != NONE])
            self._trending_as_of = as_of
        return self._trending

    def _update(self, changed: Songs) -> None:
        known = self.listing.size
        rows = self.listing.place(changed.facts.keys)
        # A first play, a takedown or a new title changes nothing that the ranking has worked out.
        if rows.max() >= known or (self.listing.facts.described[rows] != changed.facts.described).any():
            self.snapshot.update(rows, _described(changed))
        facts = self.snapshot.songs
        facts.available[rows], facts.played[rows] = changed.facts.listed, changed.facts.played
        self.listing.make_room(len(facts.available))
        self.listing.update(rows, changed)

    def _find_history_rows(self) -> None:
        """Rows by song key. A deleted song counts in a history only while a copy of it is left."""
        self.history_rows = self.listing.index.rows
        recordings, copies = self.snapshot.songs.recordings, self.snapshot.songs.copies
        rows = np.union1d(copies, recordings[copies])
        keys = self.listing.facts.keys[rows]
        deleted = self.listing.rows_of(keys) == NONE
        pooled = deleted & np.isin(recordings[rows], recordings[rows[~deleted]])
        if pooled.any():
            self.history_rows = self.history_rows.copy()
            self.history_rows[keys[pooled]] = rows[pooled]


def _described(catalogue: Songs) -> Catalogue:
    facts = catalogue.facts
    years = (facts.released - _EPOCH).astype("datetime64[D]").astype("datetime64[Y]").astype(np.int32) + 1970
    return Catalogue(
        size=len(facts.keys),
        artists=catalogue.credits,
        albums=catalogue.albums,
        tags=catalogue.descriptions,
        tag_names=catalogue.description_names,
        years=years * (facts.released > 0),
        spaces=catalogue.spaces,
        genres=catalogue.genres,
        recordings=facts.recordings,
    )
