"""An order in which each song leads on to the next."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from segue.engine.inputs import NONE, Floats, Ints

# Each beside the cosine distance of two songs' sound, which is scaled to average 1 in each list.
_SAME_ARTIST = 3.0
_ENERGY = 0.4  # from the calmest song to the liveliest
_TEMPO = 0.3  # for the widest difference, half an octave
_UNKNOWN = 0.25  # of either, where a song has no value
_PER_PLACE = 1e-4  # so that songs of which nothing is known stay much as they came


class Traits(NamedTuple):
    """One entry a song."""

    vectors: Floats  # (songs, dimensions) unit vectors, or zero
    artists: Ints  # (songs, credits), padded with NONE
    bpm: Floats  # NaN where unknown
    energy: Floats  # 0 to 1, or NaN


def flowing_order(songs: Traits) -> NDArray[np.intp]:
    """The songs' places in an order of short steps that keeps artists apart. The first song stays first."""
    count = len(songs.vectors)
    if count < 3:
        return np.arange(count)
    # A last stop that is near to every song leaves the end of the list free.
    steps = np.pad(_steps(songs), (0, 1))
    route = np.append(_nearest_first(steps[:count, :count]), count)
    while _reverse_stretches(route, steps) | _move_songs(route, steps):
        pass
    return route[:-1]


def _steps(songs: Traits) -> NDArray[np.float64]:
    steps: NDArray[np.float64] = 1 - (songs.vectors @ songs.vectors.T).astype(np.float64)
    steps /= max(steps.mean(), 0.01)
    # A tempo is often heard as half or twice what it is, and a beat carries over to either.
    octaves = _differences(np.log2(songs.bpm)) % 1
    steps += _TEMPO * np.nan_to_num(2 * np.minimum(octaves, 1 - octaves), nan=_UNKNOWN)
    steps += _ENERGY * np.nan_to_num(_differences(songs.energy), nan=_UNKNOWN)
    credits = songs.artists.T
    shared = [(first[:, None] == second) & (second != NONE) for first in credits for second in credits]
    steps += _SAME_ARTIST * np.any(shared, axis=0) + _PER_PLACE * _differences(np.arange(len(steps)))
    return np.maximum(steps, steps.T)  # rounding must not make a reversal look like a gain


def _differences(values: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.abs(values[:, None] - values))


def _nearest_first(steps: NDArray[np.float64]) -> list[int]:
    route, taken = [0], np.zeros(len(steps))
    for _ in range(len(steps) - 1):
        taken[route[-1]] = np.inf
        route.append(int((steps[route[-1]] + taken).argmin()))
    return route


def _reverse_stretches(route: NDArray[np.intp], steps: NDArray[np.float64]) -> bool:
    """One sweep of 2-opt. Says whether it shortened the route."""
    shortened = False
    for first in range(1, len(route) - 2):
        before, song, lasts, afters = route[first - 1], route[first], route[first:-1], route[first + 1 :]
        gains = steps[before, song] + steps[lasts, afters] - steps[before, lasts] - steps[song, afters]
        if gains[best := gains.argmax()] > 1e-9:
            route[first : first + best + 1] = lasts[best::-1].copy()
            shortened = True
    return shortened


def _move_songs(route: NDArray[np.intp], steps: NDArray[np.float64]) -> bool:
    """Move each song to where it adds least. Says whether that shortened the route."""
    shortened = False
    for place in range(1, len(route) - 1):
        song, rest = route[place], np.concatenate((route[:place], route[place + 1 :]))
        added = steps[rest[:-1], song] + steps[song, rest[1:]] - steps[rest[:-1], rest[1:]]
        if added[best := added.argmin()] < added[place - 1] - 1e-9:
            route[:] = np.insert(rest, best + 1, song)
            shortened = True
    return shortened
