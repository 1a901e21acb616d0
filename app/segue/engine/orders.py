"""Rankings as streams of ever larger batches, so that a first page never pays for the whole catalogue."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segue.engine.inputs import NONE, Floats, Ints, Pool
from segue.engine.kernels import dot, kernel
from segue.engine.snapshot import Snapshot

GROWTH = 4
UNSCORED = -2.0  # a song with no vector to compare comes after every cosine
_FIRST_BATCH = 256
_SAME_GENRE_KEEPS = 0.85
_SHUFFLE_DEPTH = 5.0


class Batch(NamedTuple):
    """The next songs of a ranking, best first."""

    songs: Ints
    scores: Floats
    signals: Floats | None = None

    def at(self, places: NDArray[np.integer]) -> "Batch":
        signals = None if self.signals is None else self.signals.take(places, axis=0)
        return Batch(self.songs.take(places), self.scores.take(places), signals)

    def followed_by(self, other: "Batch") -> "Batch":
        signals = (
            None
            if self.signals is None or other.signals is None
            else np.vstack((self.signals, other.signals))
        )
        return Batch(np.append(self.songs, other.songs), np.append(self.scores, other.scores), signals)


def by_popularity(snapshot: Snapshot, pool: Pool, banned: Ints, *, varied: bool) -> Iterator[Batch]:
    """Most listeners first. With `varied`, each song of a genre makes the next one count for less."""
    audience = snapshot.model.audience
    start, size = 0, _FIRST_BATCH
    while start < len(pool.by_popularity):
        songs = pool.by_popularity[start : start + size]
        songs = songs[~np.isin(songs, banned)]
        scores = (audience[songs] + 1) / (audience[snapshot.shelf.by_popularity[0]] + 1)
        if varied and snapshot.genres.known[songs].any():
            genres = np.where(snapshot.genres.known[songs], snapshot.genres.vectors[songs].argmax(axis=1), -1)
            for genre in np.unique(genres[genres >= 0]):
                scores[genres == genre] *= _SAME_GENRE_KEEPS ** np.arange(np.count_nonzero(genres == genre))
        order = np.argsort(-scores, kind="stable")
        yield Batch(songs[order], scores[order])
        start, size = start + size, size * GROWTH


def by_score(scores: Floats, pool: Pool, banned: Ints) -> Iterator[Batch]:
    """Descending order of a score that every song has, with ties in row order."""
    costs = np.where(pool.allowed, -scores, np.inf)
    costs[banned] = np.inf
    left, size = int(np.count_nonzero(costs < np.inf)), _FIRST_BATCH
    while left:
        size = min(size, left)
        edge = np.partition(costs, size - 1)[size - 1]
        better = np.flatnonzero(costs < edge)
        songs = np.append(better, np.flatnonzero(costs == edge)[: size - len(better)]).astype(np.int32)
        songs = songs[np.argsort(costs[songs], kind="stable")]
        yield Batch(songs, scores[songs])
        costs[songs] = np.inf
        left, size = left - size, size * GROWTH


def by_sound(snapshot: Snapshot, sound: Floats, song: int, pool: Pool, banned: Ints) -> Iterator[Batch]:
    """Nearest to a vector first. If it is a song's, that song's neighbours spare most pages the scan."""
    if song != NONE and len(snapshot.unlinked) == 0:
        near = Batch(snapshot.model.alike[song], snapshot.model.alike_weights[song])
        yield near.at(
            np.flatnonzero((near.songs != NONE) & pool.allowed[near.songs] & ~np.isin(near.songs, banned))
        )
        banned = np.append(banned, near.songs[near.songs != NONE])
    scores = snapshot.model.sound @ sound
    scores[scores == 0] = UNSCORED  # no space in common
    yield from by_score(scores, pool, banned)


def shuffled(batches: Iterator[Batch], amount: float, seed: int) -> Iterator[Batch]:
    """Reorder each batch by weighted sampling, so that better songs stay likelier to come first."""
    rng = np.random.default_rng(seed)
    for batch in batches:
        depth = np.log(np.arange(len(batch.songs)) + _SHUFFLE_DEPTH)
        yield batch.at(np.argsort(depth - amount * rng.gumbel(size=len(depth))))


@kernel
def cosines(vectors: Floats, direction: Floats) -> Floats:
    """Unlike a BLAS product, this rounds every row alike, so equal vectors really tie."""
    result = np.empty(len(vectors), np.float32)
    for song in range(len(vectors)):
        result[song] = dot(vectors, np.int32(song), direction)
    return result
