"""An order in which each song leads on to the next."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segue.engine.inputs import NONE, Floats, Ints
from segue.engine.kernels import kernel, step

# Each beside the cosine distance of two songs' sound, which is scaled to average 1 in each list.
_SAME_ARTIST = 3.0
_ENERGY = 0.4  # from the calmest song to the liveliest
_TEMPO = 0.3  # for the widest difference, half an octave
_UNKNOWN = 0.25  # of either, where a song has no value
_PER_PLACE = 1e-4  # so that songs of which nothing is known stay much as they came
_LEAST_GAIN = 1e-9

Doubles = NDArray[np.float64]
Route = NDArray[np.intp]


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
    distances = 1 - songs.vectors @ songs.vectors.T
    distances /= max(distances.mean(), 0.01)
    artists, octaves, energy = np.ascontiguousarray(songs.artists, np.int32), np.log2(songs.bpm), songs.energy
    steps = _steps(
        distances.astype(np.float64), artists, octaves.astype(np.float64), energy.astype(np.float64)
    )
    return _short_route(steps)[:-1]


@kernel
def _steps(distances: Doubles, artists: Ints, octaves: Doubles, energy: Doubles) -> Doubles:
    """With a last stop that is near to every song, which leaves the end of the list free."""
    steps = np.zeros((len(distances) + 1, len(distances) + 1))
    for first in range(len(distances)):
        for second in range(first):
            # A tempo is often heard as half or twice what it is, and a beat carries over to either.
            apart = abs(octaves[first] - octaves[second])
            tempo = _UNKNOWN if np.isnan(apart) else 2 * abs(apart - np.rint(apart))
            apart = abs(energy[first] - energy[second])
            cost = (
                distances[first, second] + _TEMPO * tempo + _ENERGY * (_UNKNOWN if np.isnan(apart) else apart)
            )
            shared = False
            for own in range(artists.shape[1]):
                for other in range(artists.shape[1]):
                    shared |= NONE != artists[first, own] == artists[second, other]
            cost += _SAME_ARTIST * shared + _PER_PLACE * (first - second)
            steps[first, second] = steps[second, first] = cost
    return steps


@kernel
def _short_route(steps: Doubles) -> Route:
    """The nearest song first, and then changes for as long as they shorten it."""
    route = np.arange(len(steps))
    for place in range(1, len(route) - 1):
        for other in range(place + 1, len(route) - 1):
            if steps[route[place - 1], route[other]] < steps[route[place - 1], route[place]]:
                route[place], route[other] = route[other], route[place]
    while _reverse_stretches(route, steps) | _move_songs(route, steps):
        pass
    return route


@step
def _reverse_stretches(route: Route, steps: Doubles) -> bool:
    """One sweep of 2-opt. Says whether it shortened the route."""
    shortened = False
    for first in range(1, len(route) - 2):
        before, song, best, most = route[first - 1], route[first], first, _LEAST_GAIN
        for last in range(first + 1, len(route) - 1):
            end, after = route[last], route[last + 1]
            gain = steps[before, song] + steps[end, after] - steps[before, end] - steps[song, after]
            if gain > most:
                best, most, shortened = last, gain, True
        for turn in range((best - first + 1) // 2):
            route[first + turn], route[best - turn] = route[best - turn], route[first + turn]
    return shortened


@step
def _move_songs(route: Route, steps: Doubles) -> bool:
    """Move each song to where it adds least. Says whether that shortened the route."""
    shortened = False
    for place in range(1, len(route) - 1):
        before, song, after = route[place - 1], route[place], route[place + 1]
        best, least = place, steps[before, song] + steps[song, after] - steps[before, after] - _LEAST_GAIN
        for other in range(1, len(route) - 1):
            # Its neighbours, were it moved there.
            left, right = route[other - (other < place)], route[other + (other > place)]
            added = steps[left, song] + steps[song, right] - steps[left, right]
            if other != place and added < least:
                best, least, shortened = other, added, True
        way = 1 if best > place else -1
        for moved in range(place, best, way):
            route[moved], route[moved + way] = route[moved + way], route[moved]
    return shortened
