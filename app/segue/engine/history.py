"""How much each song of a listener's history counts, for and against."""

import numpy as np
from numpy.typing import NDArray

from segue.engine.inputs import NONE, Floats, History, Ints
from segue.engine.kernels import kernel, step, strongest
from segue.engine.ratings import LIKED

SONGS_SCORED = 500  # a longer history is represented by its strongest songs
_HALF_LIFE_S = 60 * 86_400
_SCATTER = 633  # about 1024 over the golden ratio
_OLD_PLAYS_KEEP = 0.25
_PLAYS_PER_STAR = 2  # how many times as many plays each star above 3 is worth


def history_from(columns: NDArray[np.int64], rows: Ints) -> History:
    """From the fields of `History` as the rows of one array, with song keys that `rows` translates.

    Songs with no row are dropped, and the rest sorted, so the order of a query's result never matters.
    """
    songs = rows.take(columns[0], mode="clip")
    return History(*_reordered(columns, songs, songs.argsort()))


@kernel
def _reordered(
    columns: NDArray[np.int64], songs: Ints, order: NDArray[np.intp]
) -> tuple[Ints, Ints, Ints, Ints, NDArray[np.int64]]:
    while len(order) and songs[order[0]] == NONE:
        order = order[1:]
    small, played_at = np.empty((4, len(order)), np.int32), np.empty(len(order), np.int64)
    for place, source in enumerate(order):
        small[0, place], played_at[place] = songs[source], columns[4, source]
        for field in range(1, 4):
            small[field, place] = min(columns[field, source], 2**31 - 1)
    return small[0], small[1], small[2], small[3], played_at


@step
def _strength(plays: float) -> float:
    """The weight of a play count. It grows slowly: a song on repeat must not drown the others."""
    return float(np.log2(1 + plays))


@kernel
def weigh(history: History) -> tuple[Ints, Floats, Ints, Ints]:
    """Split a history into its strongest songs, their weights, all heard songs and the disliked ones.

    Weights average 1. Ages count from the listener's own last play, so the same history always
    gives the same answer, and a play with no time counts as an old one.
    """
    songs, plays, ratings, skips, played_at = history
    latest, total_plays, played = 0, 0.0, 0
    for place in range(len(songs)):
        latest = max(latest, played_at[place])
        total_plays += plays[place]
        played += plays[place] > 0
    usual_plays = max(total_plays / max(played, 1), 1.0)

    weights = np.zeros(len(songs), np.float32)
    heard, disliked = np.empty(len(songs), np.int32), np.empty(len(songs), np.int32)
    heard_count = disliked_count = 0
    for place, song in enumerate(songs):
        if 0 < ratings[place] < LIKED:
            disliked[disliked_count] = song
            disliked_count += 1
            continue
        if ratings[place] >= LIKED:
            worth = usual_plays * _PLAYS_PER_STAR ** (ratings[place] - LIKED)
            weights[place] = _strength(max(float(plays[place]), worth))
        elif plays[place] > 0:
            freshness = np.exp2((played_at[place] - latest) / _HALF_LIFE_S)
            finished = plays[place] / (plays[place] + skips[place])
            recency = _OLD_PLAYS_KEEP + (1 - _OLD_PLAYS_KEEP) * freshness
            weights[place] = _strength(float(plays[place])) * finished * recency
        else:
            continue
        heard[heard_count] = song
        heard_count += 1

    # Rows follow ids, which often follow artists, so equal weights must not be settled by row.
    ranks = np.zeros(len(songs), np.float32)
    for place, song in enumerate(songs):
        ranks[place] = weights[place] * (1 + (song * _SCATTER & 1023) / 4096)
    places = strongest(ranks, min(SONGS_SCORED, len(songs)))
    total = 0.0
    for place in places:
        total += weights[place]
    kept, kept_weights = np.empty(len(places), np.int32), np.empty(len(places), np.float32)
    for index, place in enumerate(places):
        kept[index], kept_weights[index] = songs[place], weights[place] * len(places) / total
    return kept, kept_weights, heard[:heard_count], disliked[:disliked_count]
