"""A listener's distinct tastes: the groups of alike songs among those that they like."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from segue.engine.inputs import NONE, Floats
from segue.engine.vectors import unit

MOST_TASTES = 6
FEWEST_SONGS = 8
_LEAST_SHARE = 0.04  # of the listener's weight
_BELONGS = 0.4  # a song's cosine to the centre of its taste
_DISTINCT = 0.5  # the highest cosine between two centres
# An earlier taste has it easier on each count, so that none comes and goes from week to week.
_EARLIER_COUNTS = 1.5
_EARLIER_DISTINCT = 0.65
_ROUNDS = 4

Places = NDArray[np.intp]


def find_tastes(vectors: Floats, weights: Floats, earlier: Sequence[Floats] = ()) -> dict[int, Places]:
    """The places of each taste's songs, the strongest taste first.

    `vectors` are the liked songs' unit vectors, and `earlier` the centres of the tastes found last time.
    A taste that goes on has its index among those, and a new one a higher number.
    """
    if not (fresh := _dense_spots(vectors, weights)) and not earlier:
        return {}
    centres = np.array([*(_carried_on(centre, fresh) for centre in earlier), *fresh])
    numbers = np.arange(len(centres))
    while len(numbers):
        centres, labels = _settle(vectors, weights, centres)
        is_earlier = numbers < len(earlier)
        songs, strength = (
            np.bincount(labels + 1, counted, len(centres) + 1)[1:] * np.where(is_earlier, _EARLIER_COUNTS, 1)
            for counted in (None, weights / weights.sum())
        )
        order = np.argsort(-strength, kind="stable")
        limits = np.where(is_earlier[:, None] & is_earlier, _EARLIER_DISTINCT, _DISTINCT)
        # Of two that are too alike, an earlier one outlasts a new one, and a stronger a weaker.
        claim = strength + is_earlier * 2
        absorbed = (
            (centres @ centres.T > limits) & (claim[:, None] <= claim) & (numbers[:, None] != numbers)
        ).any(1)
        unfit = absorbed | (songs < FEWEST_SONGS) | (strength < _LEAST_SHARE)
        unfit[order[MOST_TASTES:]] = True
        if not unfit.any():
            return {int(numbers[taste]): np.flatnonzero(labels == taste) for taste in order}
        weakest = order[unfit[order]][-1]
        centres, numbers = np.delete(centres, weakest, axis=0), np.delete(numbers, weakest)
    return {}


def centre_of(vectors: Floats, weights: Floats | None = None) -> Floats:
    return unit(vectors.sum(axis=0) if weights is None else weights @ vectors)


def _carried_on(centre: Floats, fresh: list[Floats]) -> Floats:
    """An earlier taste takes over the nearest of the fresh centres, which it removes, if that is near."""
    cosines = [float(other @ centre) for other in fresh]
    return fresh.pop(int(np.argmax(cosines))) if max(cosines, default=0) > _EARLIER_DISTINCT else centre


def _dense_spots(vectors: Floats, weights: Floats) -> list[Floats]:
    """Again and again, the densest spot among the songs that belong to no taste yet."""
    near = (vectors @ vectors.T).clip(0) ** 2
    left = np.ones(len(vectors), np.bool_)
    found: list[Floats] = []
    while left.sum() >= FEWEST_SONGS and len(found) < 2 * MOST_TASTES:
        densest = np.where(left, near @ (weights * left), -1).argmax()
        found.append(centre_of(vectors, weights * left * near[densest]))
        left &= vectors @ found[-1] < _BELONGS
        left[densest] = False
    return found


def _settle(vectors: Floats, weights: Floats, centres: Floats) -> tuple[Floats, Places]:
    """Rounds of k-means, in which a song far from every centre has the label NONE."""
    for _ in range(_ROUNDS):
        cosines = vectors @ centres.T
        labels = np.where(cosines.max(axis=1) >= _BELONGS, cosines.argmax(axis=1), NONE)
        centres = centre_of(vectors, weights * (labels == np.arange(len(centres))[:, None]))
    return centres, labels
