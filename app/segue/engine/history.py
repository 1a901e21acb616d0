"""How much each song of a listener's history counts, for and against."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from segue.engine.inputs import NONE, Floats, History, Ints, Listens, Longs
from segue.engine.kernels import kernel, step, strongest
from segue.engine.ratings import LIKED
from segue.engine.settings import SETTINGS

_SETTINGS = SETTINGS.history
_SCATTER = 633  # about 1024 over the golden ratio


def pooled(history: History, recordings: Ints | None = None) -> History:
    """The history with one entry a recording, in row order, and without the songs that have no row."""
    songs, listens = history.songs, history.listens
    if recordings is not None and len(songs):
        songs = _through(recordings, songs)
    if len(listens.songs):
        listens = listens.part(listens.songs != NONE)
        if recordings is not None:
            listens = listens._replace(songs=recordings[listens.songs])
    return History(*_merged(songs, *history[1:5], songs.argsort()), listens)


def with_listens(history: History, listens: Listens, *, counted: bool) -> History:
    """Add these listens' skips and times to the totals, and their plays too unless those are `counted`."""
    played = ~listens.skipped
    timed = History.of(
        listens.songs, 0 if counted else played, skips=listens.skipped, played_at=listens.at * played
    )
    totals: list[Any] = [
        np.append(getattr(history, name), getattr(timed, name)) for name in History._fields[:5]
    ]
    return pooled(History._make((*totals, listens)))


@kernel
def _through(recordings: Ints, songs: Ints) -> Ints:
    rows = np.empty(len(songs), np.int32)
    for place, song in enumerate(songs):
        rows[place] = NONE if song == NONE else recordings[song]
    return rows


@kernel
def _merged(
    songs: Ints, plays: Longs, ratings: Longs, skips: Longs, played_at: Longs, order: NDArray[np.intp]
) -> tuple[Ints, Longs, Longs, Longs, Longs]:
    rows, totals = np.zeros(len(order), np.int32), np.zeros((4, len(order)), np.int64)
    count = 0
    for source in order:
        if songs[source] == NONE:
            continue
        count += count == 0 or rows[count - 1] != songs[source]
        last, rating = count - 1, ratings[source]
        rows[last] = songs[source]
        totals[0, last] += min(plays[source], 2**31 - 1)
        # A dislike of any copy stands.
        if 0 < rating < LIKED or not 0 < totals[1, last] < LIKED:
            totals[1, last] = rating if 0 < rating < LIKED else max(rating, totals[1, last])
        totals[2, last] += skips[source]
        totals[3, last] = max(totals[3, last], played_at[source])
    return rows[:count], totals[0, :count], totals[1, :count], totals[2, :count], totals[3, :count]


def weigh(history: History) -> tuple[Ints, Floats, Ints, Ints]:
    """Split a pooled history into its strongest songs, their weights, all heard songs and the disliked ones.

    Weights average 1. Ages count from the listener's own last play, so the same history always
    gives the same answer, and a play with no time counts as an old one.
    """
    return _weigh(*history[:5])


@step
def _strength(plays: float) -> float:
    """The weight of a play count. It grows slowly: a song on repeat must not drown the others."""
    return float(np.log2(1 + plays))


@kernel
def strengths(plays: Longs, ratings: Longs, skips: Longs, played_at: Longs) -> Floats:
    """How much each song counts, or 0 if it is disliked or has only been skipped."""
    latest, total_plays, played = 0, 0.0, 0
    for place in range(len(plays)):
        latest = max(latest, played_at[place])
        total_plays += plays[place]
        played += plays[place] > 0
    usual_plays = max(total_plays / max(played, 1), 1.0)

    weights = np.zeros(len(plays), np.float32)
    for place in range(len(plays)):
        if ratings[place] >= LIKED:
            worth = usual_plays * _SETTINGS.plays_per_star ** (ratings[place] - LIKED)
            weights[place] = _strength(max(float(plays[place]), worth))
        elif ratings[place] == 0 and plays[place] > 0:
            freshness = np.exp2((played_at[place] - latest) / _SETTINGS.half_life_s)
            finished = plays[place] / (plays[place] + skips[place])
            recency = _SETTINGS.old_plays_keep + (1 - _SETTINGS.old_plays_keep) * freshness
            weights[place] = _strength(float(plays[place])) * finished * recency
    return weights


@kernel
def _weigh(
    songs: Ints, plays: Longs, ratings: Longs, skips: Longs, played_at: Longs
) -> tuple[Ints, Floats, Ints, Ints]:
    weights = strengths(plays, ratings, skips, played_at)
    heard, disliked = np.zeros(len(songs), np.int32), np.zeros(len(songs), np.int32)
    heard_count = disliked_count = 0
    ranks = np.zeros(len(songs), np.float32)
    for place, song in enumerate(songs):
        if weights[place] > 0:
            heard[heard_count] = song
            heard_count += 1
        elif ratings[place] > 0:
            disliked[disliked_count] = song
            disliked_count += 1
        # Rows follow ids, which often follow artists, so equal weights must not be settled by row.
        ranks[place] = weights[place] * (1 + (song * _SCATTER & 1023) / 4096)
    places = strongest(ranks, min(_SETTINGS.songs_scored, len(songs)))
    total = 0.0
    for place in places:
        total += weights[place]
    kept, kept_weights = np.zeros(len(places), np.int32), np.zeros(len(places), np.float32)
    for index, place in enumerate(places):
        kept[index], kept_weights[index] = songs[place], weights[place] * len(places) / total
    return kept, kept_weights, heard[:heard_count], disliked[:disliked_count]


def last_sitting(listens: Listens) -> Listens:
    pauses = np.flatnonzero(np.diff(listens.at) > SETTINGS.sittings.pause_s)
    return listens.part(slice(pauses[-1] + 1, None)) if len(pauses) else listens
