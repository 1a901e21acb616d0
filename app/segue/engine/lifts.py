"""Raising songs that their scores alone would always keep off the first page."""

import numpy as np
from numpy.typing import NDArray

from segue.engine.blend import SIGNALS
from segue.engine.inputs import Floats, Ints
from segue.engine.kernels import direction, dot, kernel

_HEAD = 12  # the songs that say which taste the list serves
_SERVED = 0.2  # a song of the history is served from this cosine to the head of the list
_LEAST_SHARE = 0.15
_DISTINCT = 0.3  # how much closer the unserved songs must be to each other than to the list
_BELONGS = 0.3
_DUE = 0.8  # of its share of the history

_NEW_SONGS_PLACE = 17
_WITHIN_REACH = 1.3  # log-odds
_CLOSE = 0.2  # the mean squared cosine to the history, counting the songs that it is a neighbour of
_UNPLAYED, _NEIGHBOUR, _SAME_ARTIST = map(SIGNALS.index, ("unplayed", "sound_neighbours", "artist_songs"))


@kernel
def lift_neglected_taste(
    vectors: Floats, songs: Ints, weights: Floats, listed: Ints, order: NDArray[np.intp], log_odds: Floats
) -> bool:
    """If part of the history hangs together and the head of the list ignores it, spread its songs in.

    Evidence adds up, so every song near a larger taste would outrank every song near a smaller one.
    `order` sorts `listed` by descending `log_odds`, some of which this raises. It says whether it did.
    """
    head = np.zeros(min(_HEAD, len(order)), np.int32)
    evenly = np.zeros(len(head), np.float32)
    for place in range(len(head)):
        head[place], evenly[place] = listed[order[place]], 1
    served = direction(vectors, head, evenly)
    unserved = np.zeros(len(songs), np.float32)
    count, weight, own = 0, 0.0, 0.0
    for place, song in enumerate(songs):
        if dot(vectors, song, served) < _SERVED and dot(vectors, song, vectors[song]) > 0:
            unserved[place] = weights[place]
            count, weight, own = count + 1, weight + weights[place], own + weights[place] ** 2
    share = weight / max(len(songs), 1)  # the weights average 1
    if count < 2 or share < _LEAST_SHARE:
        return False

    neglected = direction(vectors, songs, unserved)
    length = nearness = 0.0
    for place, song in enumerate(songs):
        length += unserved[place] * dot(vectors, song, neglected)
        nearness += unserved[place] * dot(vectors, song, served) / weight
    # The mean cosine between two different unserved songs.
    cohesion = (length**2 - own) / (weight**2 - own)
    pairs = count * (count - 1) / 2  # a few may be close by chance
    if cohesion - nearness < _DISTINCT * (1 + 1 / pairs):
        return False

    due, lifted = min(share * _DUE, 0.5), 0
    others, other_count = np.empty(len(order), np.float32), 0
    for place in order:
        belonging = dot(vectors, listed[place], neglected)
        if belonging > _BELONGS and belonging > dot(vectors, listed[place], served):
            lifted += 1
            ahead = int(lifted * (1 - due) / due)
            if ahead < other_count:
                log_odds[place] = (others[ahead - 1] + others[ahead]) / 2
        else:
            others[other_count] = log_odds[place]
            other_count += 1
    return lifted > 0


@kernel
def lift_new_song(signals: Floats, history_length: int, order: NDArray[np.intp], log_odds: Floats) -> bool:
    """Give an unplayed song a place low on the first page, if it nearly has one or sounds just right.

    A song that is never listed never gets the plays that would have it listed.
    """
    if len(order) <= _NEW_SONGS_PLACE:
        return False
    level = (log_odds[order[_NEW_SONGS_PLACE - 1]] + log_odds[order[_NEW_SONGS_PLACE]]) / 2
    for place in order:
        if signals[place, _UNPLAYED] and signals[place, _NEIGHBOUR] + signals[place, _SAME_ARTIST] > 0:
            if log_odds[place] >= level:
                return False
            closeness = signals[place, _NEIGHBOUR] ** 2 / np.sqrt(history_length)
            if log_odds[place] > level - _WITHIN_REACH or closeness > _CLOSE:
                log_odds[place] = level
                return True
    return False
