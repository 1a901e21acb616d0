"""A song's place among the listeners' tastes.

A song with few listeners borrows its place from its sound, tags, artists and album. Its own plays take
over gradually, so that a first play cannot bury it.
"""

from typing import ClassVar

import numpy as np

from segue.engine import colistening
from segue.engine.inputs import Catalogue, Floats, Ints
from segue.engine.kernels import direction, dot, fetch_rows, kernel
from segue.engine.settings import SETTINGS
from segue.engine.signals.base import Signal, Taste, Training
from segue.engine.signals.groups import Albums, Artists
from segue.engine.signals.popularity import Popularity
from segue.engine.signals.sound import Sound
from segue.engine.signals.tags import Tags
from segue.engine.vectors import Bytes, coarse, unit

_SETTINGS = SETTINGS.factors
_SAMPLE = _BLOCK = 100_000
BROAD, FINE, FINE_IF_NEW, PROMISE = range(4)


class Factors(Signal):
    name = "factors"
    columns: ClassVar = {
        "broad_taste": 0.0,
        "fine_taste": 1.5,
        "fine_taste_if_new": 0.0,
        "promise": 0.0,  # for a new song, how popular the songs with such a sound and tags are
    }
    taste_columns = ("broad_taste", "fine_taste", "fine_taste_if_new")
    per_song: ClassVar = {"vectors": 0, "coarse": 0, "promise": 0}

    vectors: Floats  # (songs, rank)
    coarse: Bytes  # the same
    promise: Floats  # (songs,)
    from_content: Floats  # a linear map from tags and sound to factors and promise, its intercept first
    # Summed over each group's played songs, with the weight of those songs last.
    from_artists: Floats
    from_albums: Floats

    def learn(self, training: Training) -> None:
        own = colistening.factors(training.listening, training.rng)
        rows = np.arange(len(own), dtype=np.int32)
        # In a household the evidence is in sittings, not in listeners.
        evidence = np.bincount(training.rows.indices, minlength=len(own)) * own.any(axis=1)
        trust = (evidence / (evidence + _SETTINGS.trusted_from)).astype(np.float32)
        self._fit_content(own, trust, np.log1p(training.songs.audience))
        lent = np.column_stack((own * trust[:, None], trust))
        self.from_artists = self.peers.of(Artists).matrix(rows).T @ lent
        self.from_albums = self.peers.of(Albums).matrix(rows).T @ lent
        self.vectors, self.coarse, self.promise = (
            own,
            np.zeros(own.shape, np.int8),
            np.zeros(len(own), np.float32),
        )
        for start in range(0, len(rows), _BLOCK):
            self._borrow(rows[start : start + _BLOCK], trust[start : start + _BLOCK])

    def update(self, rows: Ints, changed: Catalogue) -> None:
        unplayed = rows[self.peers.songs.audience[rows] == 0]
        self._borrow(unplayed, np.zeros(len(unplayed), np.float32))

    def _content(self, rows: Ints) -> Floats:
        """A song's tags and sound after a 1, or zeros if it has neither."""
        parts = self.peers.of(Tags).vectors[rows], self.peers.of(Sound).vectors[rows]
        return np.column_stack((parts[0].any(axis=1) | parts[1].any(axis=1), *parts))

    def _fit_content(self, own: Floats, trust: Floats, popularity: Floats) -> None:
        known = np.flatnonzero(trust).astype(np.int32)
        known = known[:: len(known) // _SAMPLE + 1]
        inputs = self._content(known)
        targets = np.column_stack(
            (own[known], popularity[known] - popularity[known].sum() / max(len(known), 1))
        )
        trusted = inputs.T * trust[known]
        gram = trusted @ inputs + _SETTINGS.content_ridge * np.eye(inputs.shape[1])
        self.from_content = np.linalg.solve(gram, trusted @ targets).astype(np.float32)

    def _borrow(self, rows: Ints, trust: Floats) -> None:
        # A space of sound that has come since the build has columns that the map lacks.
        content = self._content(rows)[:, : len(self.from_content)]
        borrowed = content @ self.from_content
        self.promise[rows] = borrowed[:, -1]
        borrowed[:, -1] = content[:, 0]
        for kind, lent in ((Artists, self.from_artists), (Albums, self.from_albums)):
            borrowed += self.peers.of(kind).matrix(rows)[:, : len(lent)] @ lent
        guess, weight = borrowed[:, :-1], borrowed[:, -1:]
        guess = _halfway_to_unit(guess / np.maximum(weight, 1))
        trust = np.where((weight == 0) & (trust[:, None] > 0), 1, trust[:, None])
        vectors = _halfway_to_unit(trust * self.vectors[rows] + (1 - trust) * guess, trust)
        self.vectors[rows], self.coarse[rows] = vectors, coarse(vectors)

    def fill(self, taste: Taste, reach: object, songs: Ints, marks: Ints, out: Floats) -> None:
        newness = self.peers.of(Popularity).newness
        _fill(self.vectors, self.promise, newness, taste.songs, taste.weights, songs, out)


def _halfway_to_unit(vectors: Floats, how_far: Floats | float = 0.5) -> Floats:
    """A short vector is an unsure guess. It ranks best when brought only part of the way to full length."""
    return np.asarray(unit(vectors) * np.linalg.norm(vectors, axis=1, keepdims=True) ** (1 - how_far))


@kernel
def _fill(
    factors: Floats, promise: Floats, newness: Floats, songs: Ints, weights: Floats, listed: Ints, out: Floats
) -> None:
    taste, broad_length = direction(factors, songs, weights), np.float32(1e-12)
    fetch_rows(factors, listed)
    for dimension in range(_SETTINGS.broad_rank):
        broad_length += taste[dimension] * taste[dimension]
    for place in range(len(listed)):
        song, shared, own = np.uint32(listed[place]), np.float32(0), np.float32(1e-6)
        for dimension in range(_SETTINGS.broad_rank):
            shared += factors[song, dimension] * taste[dimension]
            own += factors[song, dimension] * factors[song, dimension]
        out[BROAD, place] = shared / np.sqrt(own * broad_length)
        out[FINE, place] = dot(factors, listed[place], taste)
        out[FINE_IF_NEW, place] = out[FINE, place] * newness[song]
        out[PROMISE, place] = promise[song] * newness[song]
