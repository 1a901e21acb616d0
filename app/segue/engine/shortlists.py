"""Choosing the songs worth scoring, and computing their signals."""

import numpy as np

from segue.engine.inputs import Floats, Ints, Mask, Pool
from segue.engine.kernels import kernel, strongest
from segue.engine.settings import SETTINGS
from segue.engine.signals.base import Taste
from segue.engine.signals.recipes import Recipe
from segue.engine.snapshot import Snapshot


class Shortlists:
    """Deals out a pool's songs for one taste, the most promising first and each of them once."""

    def __init__(self, snapshot: Snapshot, recipe: Recipe, taste: Taste, pool: Pool, banned: Ints) -> None:
        self.recipe, self.taste, self.marks = recipe, taste, snapshot.marks
        self.free = pool.allowed.copy()
        self.free[banned] = False
        self.reached = [
            (signal, span, reach)
            for kind, span in zip(recipe.signals, recipe.spans, strict=True)
            if (reach := (signal := snapshot.signals[kind]).reach(taste, self.marks)) is not None
        ]
        self._shares = sum([signal.share for signal, _, _ in self.reached])

    def room(self, size: int) -> int:
        """The usual size, or more where the signals' shares add up to more, so that none loses by another."""
        return int(size * max(self._shares + SETTINGS.shortlist.for_popular, 1))

    def take(self, size: int, fillers: Ints) -> Ints:
        """The next `size` songs, or all that are left, if `fillers` names every song of the pool.

        Each signal has a share of the list. Any room that one leaves is offered to the others in turn.
        """
        listed, count = np.empty(size, np.int32), 0
        proposed, whole = size - int(size * SETTINGS.shortlist.for_popular), size * size / self.room(size)
        offers = []
        for signal, _, reach in self.reached:
            if signal.share:
                offers.append(offer := signal.candidates(reach, self.free, size, self.marks))
                count = _take(
                    *offer, self.free, listed, count, min(count + int(whole * signal.share), proposed)
                )
        while offers and count < proposed:
            count = _take(*offers.pop(), self.free, listed, count, proposed)
        return listed[: _take_in_order(fillers, self.free, listed, count)]

    def signals(self, songs: Ints) -> Floats:
        """The recipe's columns x these songs."""
        out = np.zeros((len(self.recipe.columns), len(songs)), np.float32)
        for signal, span, reach in self.reached:
            signal.fill(self.taste, reach, songs, self.marks, out[span])
        return out


@kernel
def _take(rows: Ints, strengths: Floats, free: Mask, listed: Ints, count: int, until: int) -> int:
    """Fill `listed` from `count` to `until` with the strongest free songs."""
    values = np.zeros(len(rows), np.float32)
    for slot in range(1, len(rows)):
        values[slot] = strengths[slot] * free[np.uint32(rows[slot])]
    for slot in strongest(values, until - count):
        free[rows[slot]], listed[count] = False, rows[slot]
        count += 1
    return count


@kernel
def _take_in_order(songs: Ints, free: Mask, listed: Ints, count: int) -> int:
    for song in songs:
        if count == len(listed):
            break
        if free[song]:
            free[song], listed[count] = False, song
            count += 1
    return count
