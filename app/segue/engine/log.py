"""Everyone's listening, as a rebuild learns from it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from segue.engine.history import with_listens
from segue.engine.inputs import NO_HISTORY, NO_LISTENS, NO_SONGS, History, Ints, Listens, Longs, Mask
from segue.engine.settings import SETTINGS


@dataclass(frozen=True)
class Log:
    """Make one with `Log.of`, which sorts the listens by listener and then by time."""

    plays: (
        sparse.csr_array
    )  # listeners x songs: the counts of the songs that each likes, timed plays included
    keys: Longs  # (listeners,) what a `Query` calls each listener
    listeners: Ints  # the row in `plays` of each of `listens`
    listens: Listens

    @classmethod
    def of(
        cls,
        plays: sparse.csr_array,
        listeners: Ints = NO_SONGS,
        listens: Listens = NO_LISTENS,
        keys: Longs | None = None,
    ) -> "Log":
        """Listens at one moment keep their order. Listeners who have played nothing are left out."""
        plays = sparse.csr_array(plays, dtype=np.float32)
        plays = only(plays, plays.data > 0) if not plays.data.all() else plays
        keys = np.arange(plays.shape[0]) if keys is None else keys
        kept = np.diff(plays.indptr) > 0
        order = np.lexsort((listens.at, listeners))
        order = order[kept[listeners[order]]]
        rows = (kept.cumsum() - 1).astype(np.int32)[listeners[order]]
        return cls(plays if kept.all() else plays[kept], keys[kept], rows, listens.part(order))

    def pooled(self, recordings: Ints) -> "Log":
        """With every copy's plays given to the row that stands for its recording."""
        if (recordings == np.arange(len(recordings))).all():
            return self
        moved = self.plays.data.copy(), recordings[self.plays.indices], self.plays.indptr.copy()
        plays = sparse.csr_array(moved, shape=self.plays.shape)
        plays.sum_duplicates()
        return replace(self, plays=plays, listens=self.listens._replace(songs=recordings[self.listens.songs]))

    def counts(self, which: Mask) -> sparse.csr_array:
        """The plays among these listens, listeners x songs."""
        which = which & ~self.listens.skipped
        entries = (
            np.ones(np.count_nonzero(which), np.float32),
            (self.listeners[which], self.listens.songs[which]),
        )
        return sparse.csr_array(entries, shape=self.plays.shape)

    def without(self, which: Mask) -> "Log":
        """As if these listens had never been."""
        plays = self.plays - self.counts(which)
        return Log(only(plays, plays.data > 0), self.keys, self.listeners[~which], self.listens.part(~which))

    def history(self, listener: int) -> History:
        entries = slice(*self.plays.indptr[listener : listener + 2])
        counts = History.of(self.plays.indices[entries], self.plays.data[entries])
        start, stop = self._starts[listener : listener + 2]
        if start == stop:
            return counts
        history = with_listens(counts, self.listens.part(slice(start, stop)), counted=True)
        latest = slice(-SETTINGS.history.listens_for_again, None)
        return history._replace(listens=history.listens.part(latest))

    def history_of(self, key: int) -> History:
        """By a listener's key, in a log whose keys ascend."""
        row = int(np.searchsorted(self.keys, key))
        return self.history(row) if key in self.keys[row : row + 1] else NO_HISTORY

    @cached_property
    def _starts(self) -> Longs:
        return np.searchsorted(self.listeners, np.arange(len(self.keys) + 1))

    @cached_property
    def sittings(self) -> Ints:
        """For each listen, the number of its sitting."""
        begins = np.ones(len(self.listeners), np.bool_)
        begins[1:] = (np.diff(self.listeners) != 0) | (np.diff(self.listens.at) > SETTINGS.sittings.pause_s)
        return np.asarray(begins.cumsum() - 1, np.int32)


def only(plays: sparse.csr_array, entries: Mask) -> sparse.csr_array:
    result = plays.copy()
    result.data *= entries
    result.eliminate_zeros()
    return result
