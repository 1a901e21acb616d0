"""The default strategy: shortlist songs, compute their signals, and blend them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from segue.engine.blend import Blend
from segue.engine.inputs import NO_SONGS, NONE, Floats, Ints, Pool
from segue.engine.lifts import lift_neglected_taste, lift_new_song
from segue.engine.orders import GROWTH, Batch, cosines
from segue.engine.signals import fit_to_taste, gather
from segue.engine.snapshot import Model, Snapshot

SHORTLIST = 160
_WIDER = 3  # times the shortlist, after a scan
_SCAN = 6000  # songs
_POPULARITY_IN_SCAN = 0.1
_DISLIKES_COMPARED = 32
# In log-odds.
_DISLIKE_PENALTY = 1.0
_LEAST_FORCE = 6.0


class Taste(NamedTuple):
    """What to steer towards, and away from."""

    songs: Ints
    weights: Floats
    disliked: Ints = NO_SONGS
    avoided: Ints = NO_SONGS
    genres: Floats | None = None  # in Pearson form
    explores: bool = True  # whether a new song may be lifted


def shortlist(snapshot: Snapshot, taste: Taste, pool: Pool, banned: Ints, size: int) -> tuple[Ints, Floats]:
    return gather(
        snapshot.model,
        taste.songs,
        taste.weights,
        pool.allowed,
        banned,
        pool.by_popularity,
        size,
        snapshot.song_marks,
        snapshot.artist_marks,
    )


def batches(snapshot: Snapshot, blend: Blend, taste: Taste, pool: Pool, banned: Ints) -> Iterator[Batch]:
    """Rank one shortlist, then a longer one of what is left, and so on."""
    model, size, ceiling = snapshot.model, SHORTLIST, np.inf
    if len(found := _beyond_the_lists(snapshot, taste, pool)):
        pool, size = Pool(pool.allowed, np.concatenate((found, pool.by_popularity))), _WIDER * size
    while True:
        songs, signals = shortlist(snapshot, taste, pool, banned, size)
        log_odds = blend.score(signals)
        order = (-log_odds).argsort()
        lifted = lift_neglected_taste(
            model.factors, taste.songs, taste.weights, songs, order, log_odds
        ) or lift_neglected_taste(model.sound, taste.songs, taste.weights, songs, order, log_odds)
        if lifted or len(taste.disliked) or len(taste.avoided) or taste.genres is not None:
            log_odds -= _penalties(snapshot, taste, songs, log_odds)
            order = (-log_odds).argsort()
        if taste.explores and ceiling == np.inf and lift_new_song(signals, len(taste.songs), order, log_odds):
            order = (-log_odds).argsort()
        scores = np.minimum(expit(log_odds[order]), ceiling)
        yield Batch(songs[order], scores, signals.take(order, axis=0))
        if len(songs) < size:
            return
        banned, size, ceiling = np.concatenate((banned, songs)), size * GROWTH, scores[-1]


def _beyond_the_lists(snapshot: Snapshot, taste: Taste, pool: Pool) -> Ints:
    """Where the history's neighbour lists cannot be relied on, the best songs of a scan."""
    model, among = snapshot.model, pool.by_popularity
    if taste.genres is not None:
        return _best(among, cosines(snapshot.genres.vectors, taste.genres)[among])
    if SHORTLIST < len(among) < len(snapshot.everything.by_popularity) // 2:
        among = among[:_SCAN]  # few neighbours pass a narrow filter
    elif len(snapshot.unlinked) == 0:
        return NO_SONGS
    elif (model.alike[taste.songs, -1] != NONE).any():
        among = snapshot.unlinked[-_SCAN:]  # the history has its neighbours, but none of these is among them
        among = among[pool.allowed[among]]
    fit = fit_to_taste(model.sound, model.factors, taste.songs, taste.weights, among)
    fit += _POPULARITY_IN_SCAN * np.log1p(model.audience[among])
    return _best(among, fit)


def _best(songs: Ints, fit: Floats) -> Ints:
    count = _WIDER * SHORTLIST
    top = np.argpartition(fit, -count)[-count:] if len(fit) > count else np.arange(len(fit))
    return songs[top[np.argsort(-fit[top])]]


def _penalties(snapshot: Snapshot, taste: Taste, songs: Ints, log_odds: Floats) -> Floats:
    """A dislike nudges. What a request asks for outright must be able to overturn any history."""
    penalties = np.zeros(len(songs), np.float32)
    if len(taste.disliked):
        penalties += _DISLIKE_PENALTY * _resemblance(
            snapshot.model, songs, taste.disliked[-_DISLIKES_COMPARED:]
        )
    if len(songs) and (len(taste.avoided) or taste.genres is not None):
        force = max(float(np.ptp(log_odds)), _LEAST_FORCE)
        penalties += force * _resemblance(snapshot.model, songs, taste.avoided)
        if taste.genres is not None:
            fit = snapshot.genres.vectors[songs] @ taste.genres
            penalties += 1.5 * force * (fit.max() - fit)
    return penalties


def _resemblance(model: Model, listed: Ints, others: Ints) -> Floats:
    """From 0 to 1, how much each listed song is like the nearest of `others`, by sound or by audience."""
    by_sound, by_audience = (
        (vectors[others] @ vectors[listed].T).max(axis=0, initial=0)
        for vectors in (model.sound, model.factors)
    )
    return np.asarray(np.maximum(by_sound, by_audience) ** 2)
