"""One snapshot with its listing, kept level with the songs in the database."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sqlalchemy import Connection, select

from segue.db.tables import songs
from segue.engine import overlay
from segue.engine.build import build
from segue.engine.inputs import NONE, Catalogue, Ints, Pool
from segue.engine.snapshot import Snapshot
from segue.engine.stopwatch import Stopwatch
from segue.library.songs.vectors import genre_space
from segue.recommend.lists.catalogue import Songs, read_songs
from segue.recommend.lists.identities import artist_codes, recording_codes
from segue.recommend.lists.listing import Listing

# Room for the songs and artists that arrive before the next rebuild. Past it, a server copies the arrays.
SPARE_ROWS = 256
SPARE_SHARE = 0.02


@dataclass
class ServingIndex:
    snapshot: Snapshot
    listing: Listing
    labels: list[str]  # of the genre vectors
    revision: int  # it holds every change to a song up to this one
    pools: dict[Any, Pool] = field(default_factory=dict)  # by filter

    @classmethod
    def build(
        cls,
        catalogue: Songs,
        plays: sparse.csr_array,
        *,
        labels: Sequence[str],
        revision: int,
        sessions: sparse.csr_array | None = None,
        stopwatch: Stopwatch | None = None,
    ) -> "ServingIndex":
        facts = catalogue.facts
        artists, known_artists = artist_codes(facts.artists)
        recordings = recording_codes(facts.recordings, facts.mbids)
        inputs = Catalogue(artists, catalogue.spaces, catalogue.genres, recordings)
        snapshot = build(inputs, plays, sessions=sessions, stopwatch=stopwatch)
        snapshot.shelf.available[:], snapshot.shelf.played[:] = facts.listed, facts.played
        spare = SPARE_ROWS + int(SPARE_SHARE * len(artists))
        listing = Listing.of(catalogue, known_artists)
        listing.make_room(len(artists) + spare)
        return cls(snapshot.enlarged(songs=spare, artists=spare), listing, list(labels), revision)

    @classmethod
    def blank(cls, db: Connection) -> "ServingIndex":
        """For serving before the first rebuild: every song is then a change."""
        return cls.build(read_songs(db, [], []), sparse.csr_array((0, 0)), labels=[], revision=-1)

    def save(self, folder: Path) -> None:
        self.snapshot.save(folder)
        self.listing.save(folder)
        (folder / "index.json").write_text(json.dumps({"labels": self.labels, "revision": self.revision}))

    @classmethod
    def load(cls, folder: Path) -> "ServingIndex":
        facts = json.loads((folder / "index.json").read_text())
        return cls(Snapshot.load(folder), Listing.load(folder), **facts)

    def is_of(self, db: Connection, revision: int) -> bool:
        """False once the database has been emptied, or restored from a backup, under a running process."""
        if self.listing.size == 0:
            return self.revision <= revision
        # Even a deleted song keeps its row.
        first = select(songs.c.key).where(songs.c.key == int(self.listing.facts.keys[0]))
        return self.revision <= revision and db.scalar(first) is not None

    def catch_up(self, db: Connection, revision: int) -> None:
        """Take in the songs changed since. `revision` must have been read before this call."""
        since = select(songs.c.key, songs.c.deleted).where(songs.c.revision > self.revision)
        changes = db.execute(since.order_by(songs.c.revision, songs.c.key)).all()
        if not self.labels and (space := genre_space(db)):
            self.labels = space.labels
        if kept := [key for key, deleted in changes if not deleted]:
            self._update(read_songs(db, kept, self.labels))
        gone = self.listing.known_rows(key for key, deleted in changes if deleted)
        self.snapshot.shelf.available[gone] = False
        self.listing.index.rows[self.listing.facts.keys[gone]] = NONE
        self.snapshot.everything = self.snapshot.pool()
        self.pools.clear()
        self.revision = revision

    def _update(self, changed: Songs) -> None:
        listing, facts = self.listing, changed.facts
        rows = listing.place(facts.keys)
        artists, known_artists = artist_codes(facts.artists, listing.index.artists)
        self.snapshot = overlay.update(
            self.snapshot, rows, Catalogue(artists, changed.spaces, changed.genres)
        )
        self.snapshot.shelf.available[rows], self.snapshot.shelf.played[rows] = facts.listed, facts.played
        listing.make_room(len(self.snapshot.model.artists))
        renamed = (listing.facts.recordings[rows] != facts.recordings) | (
            listing.facts.mbids[rows] != facts.mbids
        )
        listing.update(rows, changed, known_artists)
        if renamed.any():
            self._regroup(rows[renamed])

    def _regroup(self, rows: Ints) -> None:
        """Sort into recordings these songs, their former copies and their new ones."""
        codes, facts = self.snapshot.shelf.recordings, self.listing.facts
        touched = np.zeros(len(codes), np.bool_)
        touched[rows] = True
        for column in (facts.recordings, facts.mbids):
            touched |= np.isin(column, column[rows][column[rows] != 0])
        group = np.flatnonzero(np.isin(codes, codes[touched]))
        codes[group] = group[recording_codes(facts.recordings[group], facts.mbids[group])]
