"""The default strategy: shortlist songs, compute their signals, and blend them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from app.engine.blend import Blend, logistic
from app.engine.inputs import NO_SONGS, Floats, Ints, Pool
from app.engine.orders import GROWTH, Batch
from app.engine.signals import closest_to_taste, gather, resemblance
from app.engine.snapshot import Snapshot

SHORTLIST = 256
_NARROW_SCAN = 8000  # songs of a narrow pool compared with the listener's taste
_DISLIKES_COMPARED = 32
# In log-odds.
_DISLIKE_PENALTY = 1.0
_AVOID_PENALTY = 8.0
_GENRE_BONUS = 4.0


class Taste(NamedTuple):
    """What to steer towards, and away from."""

    songs: Ints
    weights: Floats
    disliked: Ints = NO_SONGS
    avoided: Ints = NO_SONGS
    genres: Floats | None = None  # in Pearson form


def shortlist(snapshot: Snapshot, taste: Taste, pool: Pool, banned: Ints, size: int) -> tuple[Ints, Floats]:
    fillers = pool.by_popularity
    if size < len(fillers) < len(snapshot.everything.by_popularity) // 2:
        # Few of the history's neighbours pass a narrow filter, so look through what does.
        close = closest_to_taste(
            snapshot.model, taste.songs, taste.weights, fillers[:_NARROW_SCAN], size // 2
        )
        fillers = np.concatenate((close, fillers[: len(banned) + size]))
    return gather(
        snapshot.model,
        taste.songs,
        taste.weights,
        pool.allowed,
        banned,
        fillers,
        size,
        snapshot.song_marks,
        snapshot.artist_marks,
    )


def batches(snapshot: Snapshot, blend: Blend, taste: Taste, pool: Pool, banned: Ints) -> Iterator[Batch]:
    """Rank one shortlist, then a longer one of what is left, and so on."""
    model, size, ceiling = snapshot.model, SHORTLIST, np.inf
    while True:
        songs, signals = shortlist(snapshot, taste, pool, banned, size)
        log_odds = blend.score(signals)
        if len(taste.disliked):
            log_odds -= _DISLIKE_PENALTY * resemblance(model, songs, taste.disliked[-_DISLIKES_COMPARED:])
        if len(taste.avoided):
            log_odds -= _AVOID_PENALTY * resemblance(model, songs, taste.avoided)
        if taste.genres is not None:
            log_odds += _GENRE_BONUS * (snapshot.genres.vectors[songs] @ taste.genres - 1)
        order = (-log_odds).argsort()
        scores = np.minimum(logistic(log_odds[order]), ceiling)
        yield Batch(songs[order], scores, signals.take(order, axis=0))
        if len(songs) < size:
            return
        banned, size, ceiling = np.concatenate((banned, songs)), size * GROWTH, scores[-1]
