"""Ratings from play counts: the study's cumulative-distribution rule, with ties averaged."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

LIKED = 3
"""The lowest rating that counts as liked."""

_EVEN_RATING = 3
# Up to this product of a listener's song count and highest play count, every step fits in 64 bits.
_MACHINE_LIMIT = 1e9


def ratings_from_counts(counts: ArrayLike, explicit: ArrayLike | None = None) -> NDArray[np.int8]:
    """Rate one listener's songs; see `rate_rows`."""
    return rate_rows([0, np.size(counts)], counts, explicit)


def rate_matrix(plays: sparse.csr_array) -> sparse.csr_array:
    """Rate a matrix of play counts, listeners x songs; see `rate_rows`."""
    return sparse.csr_array((rate_rows(plays.indptr, plays.data), plays.indices, plays.indptr), plays.shape)


def rate_rows(indptr: ArrayLike, counts: ArrayLike, explicit: ArrayLike | None = None) -> NDArray[np.int8]:
    """Rate the songs of many listeners from 1 to 5, in the order of `counts`.

    Listener `i` owns `counts[indptr[i]:indptr[i + 1]]`, as in a CSR matrix. A song with no plays
    takes no part in the rule and gets 0. Where `explicit` is above 0, it replaces the result.
    """
    plays = np.asarray(counts).astype(np.int64, copy=False)
    if (plays < 0).any() or (plays != np.asarray(counts)).any():
        raise ValueError("Play counts must be whole numbers, 0 or more.")
    sizes = np.diff(indptr)
    listeners = np.repeat(np.arange(len(sizes)), sizes)
    order = np.lexsort((plays, listeners))
    order = order[plays[order] > 0]

    huge = np.zeros(len(sizes), dtype=bool)
    huge[listeners[plays > _MACHINE_LIMIT / sizes[listeners]]] = True
    in_huge = huge[listeners[order]]

    ratings = np.zeros(len(plays), dtype=np.int8)
    for part, integers in ((order[~in_huge], np.int64), (order[in_huge], object)):
        if len(part):
            ratings[part] = _rate_sorted(listeners[part], plays[part].astype(integers))
    if explicit is not None:
        given = np.asarray(explicit)
        ratings[given > 0] = given[given > 0]
    return ratings


def _rate_sorted(listeners: NDArray[np.int64], plays: NDArray[Any]) -> NDArray[Any]:
    """Apply the rule to positive counts sorted by listener, then by count."""
    new_listener = np.concatenate(([True], listeners[1:] != listeners[:-1]))
    new_tie = new_listener.copy()
    new_tie[1:] |= plays[1:] != plays[:-1]
    starts, tie_starts = np.flatnonzero(new_listener), np.flatnonzero(new_tie)
    row, tie = np.cumsum(new_listener) - 1, np.cumsum(new_tie) - 1

    total = np.add.reduceat(plays, starts)
    squares = np.add.reduceat(plays * plays, starts)
    even = 4 * np.bincount(row) * squares <= 5 * total * total  # std / mean <= 1/2, squared

    before = np.cumsum(plays) - plays
    below = before[tie_starts][tie] - before[starts][row]
    equal = np.add.reduceat(plays, tie_starts)[tie]
    rating = -(-5 * (2 * below + equal + plays) // (2 * total[row]))  # ceil(5 * share)
    return np.where(even[row], _EVEN_RATING, rating)
