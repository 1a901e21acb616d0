"""Raising songs that their scores alone would always keep off the first page."""

import numpy as np
from numpy.typing import NDArray

from segue.engine.inputs import Floats, Ints
from segue.engine.kernels import direction, dot, kernel
from segue.engine.settings import SETTINGS

_SETTINGS = SETTINGS.rerank


@kernel
def spread_second_taste(
    vectors: Floats, songs: Ints, weights: Floats, listed: Ints, order: NDArray[np.intp], log_odds: Floats
) -> bool:
    """If part of the history hangs together and the head of the list ignores it, spread its songs in.

    Evidence adds up, so every song near a larger taste would outrank every song near a smaller one.
    `order` sorts `listed` by descending `log_odds`, some of which this raises. It says whether it did.
    """
    head = np.zeros(min(_SETTINGS.head, len(order)), np.int32)
    evenly = np.zeros(len(head), np.float32)
    for place in range(len(head)):
        head[place], evenly[place] = listed[order[place]], 1
    served = direction(vectors, head, evenly)
    unserved = np.zeros(len(songs), np.float32)
    count, weight, own = 0, 0.0, 0.0
    for place, song in enumerate(songs):
        if dot(vectors, song, served) < _SETTINGS.served and dot(vectors, song, vectors[song]) > 0:
            unserved[place] = weights[place]
            count, weight, own = count + 1, weight + weights[place], own + weights[place] ** 2
    share = weight / max(len(songs), 1)  # the weights average 1
    if count < 2 or share < _SETTINGS.least_share:
        return False

    neglected = direction(vectors, songs, unserved)
    length = nearness = 0.0
    for place, song in enumerate(songs):
        length += unserved[place] * dot(vectors, song, neglected)
        nearness += unserved[place] * dot(vectors, song, served) / weight
    # The mean cosine between two different unserved songs.
    cohesion = (length**2 - own) / (weight**2 - own)
    pairs = count * (count - 1) / 2  # a few may be close by chance
    if cohesion - nearness < _SETTINGS.distinct * (1 + 1 / pairs):
        return False

    due, raised = min(share * _SETTINGS.due, 0.5), 0
    others, other_count = np.empty(len(order), np.float32), 0
    for place in order:
        belonging = dot(vectors, listed[place], neglected)
        if belonging > _SETTINGS.belongs and belonging > dot(vectors, listed[place], served):
            raised += 1
            ahead = int(raised * (1 - due) / due)
            if ahead < other_count:
                log_odds[place] = (others[ahead - 1] + others[ahead]) / 2
        else:
            others[other_count] = log_odds[place]
            other_count += 1
    return raised > 0


@kernel
def raise_new_song(
    signals: Floats,
    columns: tuple[int, int, int],
    history_length: int,
    order: NDArray[np.intp],
    log_odds: Floats,
) -> bool:
    """Give a new song a place low on the first page, if it nearly has one or sounds just right.

    A song that is never listed never gets the plays that would have it listed. `columns` are those of
    newness, of neighbours by sound and of the artist's songs.
    """
    newness, neighbour, same_artist = columns
    if len(order) <= _SETTINGS.new_songs_place:
        return False
    level = (log_odds[order[_SETTINGS.new_songs_place - 1]] + log_odds[order[_SETTINGS.new_songs_place]]) / 2
    # Songs that nobody has played come first, and then those with a play or two.
    for least in (1.0, _SETTINGS.new_from):
        for place in order:
            if (
                signals[newness, place] >= least
                and signals[neighbour, place] + signals[same_artist, place] > 0
            ):
                if log_odds[place] >= level:
                    return False
                closeness = signals[neighbour, place] ** 2 / np.sqrt(history_length)
                if log_odds[place] > level - _SETTINGS.within_reach or closeness > _SETTINGS.close:
                    log_odds[place] = level
                    return True
    return False
