"""Which songs may be listed, and which are copies of one recording.

One row stands for all the copies. It has their plays and is the one that is ranked; the copy that is
listed is chosen last, from those that pass the filters.
"""

from typing import NamedTuple

import numpy as np

from segue.engine.arrays import padded
from segue.engine.inputs import NO_SONGS, Floats, Ints, Longs, Mask, Pool, Songs
from segue.engine.kernels import kernel


class SongFacts(NamedTuple):
    available: Mask  # (songs,) neither hidden nor deleted
    played: Mask  # (songs,) by anyone
    audience: Floats  # (songs,) the recording's listeners, in the row that stands for it
    recording_ids: Longs  # (songs,) as in the catalogue
    recordings: Ints  # (songs,) the row that stands for the song
    copies: Ints  # the rows that another stands for
    by_popularity: Ints  # every row, most listeners first

    @classmethod
    def of(cls, recording_ids: Longs, audience: Floats) -> "SongFacts":
        recordings = _most_played_copies(recording_ids, audience)
        copies = np.flatnonzero(recordings != np.arange(len(recordings))).astype(np.int32)
        everything = np.ones(len(audience), np.bool_)
        return cls(everything, everything, audience, recording_ids, recordings, copies, NO_SONGS)

    @property
    def stands_for_itself(self) -> Mask:
        return np.asarray(self.recordings == np.arange(len(self.recordings)))

    def with_audience(self, audience: Floats) -> "SongFacts":
        by_popularity = np.argsort(-audience, kind="stable").astype(np.int32)
        return self._replace(
            available=self.available.copy(),
            played=audience > 0,
            audience=audience,
            by_popularity=by_popularity,
        )

    def grown(self, songs: int) -> "SongFacts":
        added = np.arange(len(self.audience), len(self.audience) + songs, dtype=np.int32)
        return self._replace(
            available=padded(self.available, songs),
            played=padded(self.played, songs),
            audience=padded(self.audience, songs),
            recording_ids=padded(self.recording_ids, songs),
            recordings=np.concatenate((self.recordings, added)),
            by_popularity=np.concatenate((self.by_popularity, added)),
        )

    def regrouped(self, rows: Ints, recording_ids: Longs) -> tuple["SongFacts", Ints]:
        """Move these songs to these recordings. Also gives the rows that stand for themselves anew."""
        moved = rows[self.recording_ids[rows] != recording_ids]
        if not len(moved):
            return self, NO_SONGS
        former = self.recording_ids[moved]
        self.recording_ids[rows] = recording_ids
        touched = np.setdiff1d(np.append(former, self.recording_ids[moved]), [0])
        group = np.union1d(moved, np.flatnonzero(np.isin(self.recording_ids, touched))).astype(np.int32)
        was_copy = self.recordings[group] != group
        self.recordings[group] = group[_most_played_copies(self.recording_ids[group], self.audience[group])]
        copies = np.flatnonzero(~self.stands_for_itself).astype(np.int32)
        return self._replace(copies=copies), group[was_copy & (self.recordings[group] == group)]

    def pool(self, songs: Songs, only: Mask | None) -> Pool:
        passing = self.available.copy() if only is None else self.available & only
        if songs != "all":
            played = self.played.copy()
            played[self.recordings[self.copies[played[self.copies]]]] = True
            passing &= played[self.recordings] == (songs == "played")
        allowed, copies = passing, self.copies[passing[self.copies]]
        if len(copies):
            allowed = passing.copy()
            allowed[copies], allowed[self.recordings[copies]] = False, True
        return self._pool(allowed, _sifted(self.by_popularity, allowed), passing, copies)

    def narrowed(self, pool: Pool, songs: Ints) -> Pool:
        songs = songs[pool.passing[songs]]
        rows = np.sort(self.recordings[songs])
        rows = rows[np.append(True, rows[1:] != rows[:-1])[: len(rows)]]
        allowed, passing = np.zeros((2, len(pool.allowed)), np.bool_)
        allowed[rows] = passing[songs] = True
        by_popularity = rows[np.argsort(-self.audience[rows], kind="stable")]
        return self._pool(allowed, by_popularity, passing, np.sort(songs[self.recordings[songs] != songs]))

    def among(self, pool: Pool, recordings: Ints, preferred: Ints) -> Pool:
        """The pool's part of these recordings, each by a `preferred` copy if one passes."""
        rows = recordings[pool.allowed[recordings]]
        if len(self.copies):
            preferred = preferred[pool.passing[preferred] & np.isin(self.recordings[preferred], rows)]
            rows = np.append(preferred, pool.shown(rows[~np.isin(rows, self.recordings[preferred])]))
        return self.narrowed(pool, rows)

    def _pool(self, allowed: Mask, by_popularity: Ints, passing: Mask, copies: Ints) -> Pool:
        if not len(copies := copies[~passing[self.recordings[copies]]]):
            return Pool(allowed, by_popularity, passing)
        rows, first = np.unique(self.recordings[copies], return_index=True)
        return Pool(allowed, by_popularity, passing, rows, copies[first])


@kernel
def _sifted(rows: Ints, allowed: Mask) -> Ints:
    kept, count = np.empty(len(rows), np.int32), 0
    for row in rows:
        kept[count] = row
        count += allowed[np.uint32(row)]
    return kept[:count].copy()


def _most_played_copies(recording_ids: Longs, audience: Floats) -> Ints:
    order = np.argsort(-audience, kind="stable")
    _, first, group = np.unique(recording_ids[order], return_index=True, return_inverse=True)
    rows = np.empty(len(order), np.int32)
    rows[order] = np.where(recording_ids[order] != 0, order[first][group], order)
    return rows
