"""Rankings as streams of ever larger batches, so that a first page never pays for the whole catalogue."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from segue.engine.inputs import NONE, Floats, Ints, Pool
from segue.engine.settings import SETTINGS
from segue.engine.snapshot import Snapshot
from segue.engine.vectors import UNSCORED

_FIRST_BATCH = 256
_SAMPLE_EVERY = 31
_GROWTH = SETTINGS.shortlist.growth


class Batch(NamedTuple):
    """The next songs of a ranking, best first."""

    songs: Ints
    scores: NDArray[np.floating]
    places: NDArray[np.integer]  # where the ranking keeps what it knows of each

    @classmethod
    def of(cls, songs: Ints, scores: NDArray[np.floating]) -> "Batch":
        return cls(songs, scores, songs)

    def at(self, places: NDArray[np.integer]) -> "Batch":
        return Batch(self.songs.take(places), self.scores.take(places), self.places.take(places))

    def followed_by(self, other: "Batch") -> "Batch":
        return Batch._make(map(np.append, self, other))


def by_popularity(snapshot: Snapshot, pool: Pool, banned: Ints, *, varied: bool) -> Iterator[Batch]:
    """Most listeners first. With `varied`, each song of a genre makes the next one count for less."""
    audience, keeps = snapshot.songs.audience, SETTINGS.rerank.same_genre_keeps
    start, size = 0, _FIRST_BATCH
    while start < len(pool.by_popularity):
        songs = pool.by_popularity[start : start + size]
        songs = songs[~np.isin(songs, banned)]
        scores = (audience[songs] + 1) / (audience[snapshot.songs.by_popularity[0]] + 1)
        if varied and snapshot.genres.known[songs].any():
            genres = np.where(snapshot.genres.known[songs], snapshot.genres.vectors[songs].argmax(axis=1), -1)
            for genre in np.unique(genres[genres >= 0]):
                scores[genres == genre] *= keeps ** np.arange(np.count_nonzero(genres == genre))
        yield Batch.of(songs, scores).at(np.argsort(-scores, kind="stable"))
        start, size = start + size, size * _GROWTH


def by_score(scores: NDArray[np.floating], pool: Pool, banned: Ints) -> Iterator[Batch]:
    """Descending order of a score that every song has, with ties in row order."""
    free, size = pool.allowed.copy(), _FIRST_BATCH
    free[banned] = False
    while free.any():
        # Enough songs score at least as much as the last of a sample's best, and few score more.
        sample = scores[::_SAMPLE_EVERY][free[::_SAMPLE_EVERY]]
        songs = _best(scores, np.flatnonzero(free & (scores > _edge(sample, size))), size)
        if len(songs) < size:
            tied = np.flatnonzero(free & (scores == _edge(sample, size)))
            songs = np.append(songs, tied[: size - len(songs)])
        yield Batch.of(songs.astype(np.int32), scores[songs])
        free[songs], size = False, size * _GROWTH


def _best(scores: NDArray[np.floating], songs: NDArray[np.intp], size: int) -> NDArray[np.intp]:
    songs = songs.compress(scores[songs] >= _edge(scores[songs], size))
    return songs.take(np.argsort(-scores[songs], kind="stable")[:size])


def _edge(scores: NDArray[np.floating], size: int) -> Any:
    """The score in that place, if there are so many."""
    return np.partition(scores, -size)[-size] if len(scores) >= size else -np.inf


def by_sound(snapshot: Snapshot, vector: Floats, song: int, pool: Pool, banned: Ints) -> Iterator[Batch]:
    """Nearest to a vector first. If it is a song's, that song's neighbours spare most pages the scan."""
    sound = snapshot.sound
    if song != NONE and len(sound.unlinked) == 0:
        near = Batch.of(sound.neighbours[song], sound.cosines[song])
        yield near.at(
            np.flatnonzero((near.songs != NONE) & pool.allowed[near.songs] & ~np.isin(near.songs, banned))
        )
        banned = np.append(banned, near.songs[near.songs != NONE])
    scores = sound.vectors @ vector
    scores[scores == 0] = UNSCORED  # no space in common
    yield from by_score(scores, pool, banned)


def shuffled(batches: Iterator[Batch], amount: float, seed: int) -> Iterator[Batch]:
    """Reorder each batch by weighted sampling, so that better songs stay likelier to come first."""
    rng = np.random.default_rng(seed)
    for batch in batches:
        depth = np.log(np.arange(len(batch.songs)) + SETTINGS.rerank.shuffle_depth)
        yield batch.at(np.argsort(depth - amount * rng.gumbel(size=len(depth))))


def ending_with(batches: Iterator[Batch], songs: Ints) -> Iterator[Batch]:
    """Hold these songs back until every other has come."""
    held, lowest = [], np.inf
    for batch in batches:
        waits = np.isin(batch.songs, songs)
        held.append(batch.at(np.flatnonzero(waits)))
        lowest = batch.scores.min(initial=lowest)
        yield batch.at(np.flatnonzero(~waits))
    for batch in held:
        yield batch._replace(scores=np.minimum(batch.scores, lowest))
