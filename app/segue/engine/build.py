"""From a catalogue and its plays to a snapshot."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from segue.engine import sound
from segue.engine.blend import fixed_blend
from segue.engine.holdout import learn_blend
from segue.engine.inputs import NONE, Catalogue, Vectors
from segue.engine.model import fit_model
from segue.engine.nearest import nearest
from segue.engine.snapshot import GenreIndex, Shelf, Snapshot
from segue.engine.stopwatch import Stopwatch

SOUND_NEIGHBOURS = 32
CONTENT_NEIGHBOURS = 30  # as in the study


def build(
    catalogue: Catalogue,
    plays: sparse.csr_array,
    *,
    sessions: sparse.csr_array | None = None,
    seed: int = 0,
    stopwatch: Stopwatch | None = None,
) -> Snapshot:
    """Learn everything that ranking needs.

    `plays` is listeners x songs, with the counts of the songs that each likes. Where listeners are
    few, pass `sessions` too: one row for each sitting.
    """
    stopwatch = stopwatch or Stopwatch()
    rng = np.random.default_rng(seed)
    plays = sparse.csr_array(plays, dtype=np.float32)
    if not plays.data.all():
        plays = plays.copy()
        plays.eliminate_zeros()
    # Sums round differently with the number of threads, and the same data must give the same lists.
    with threadpool_limits(1):
        fit = Fitter(catalogue, rng, stopwatch)
        with stopwatch("blend"):
            blend, quality = learn_blend(plays, fit.described, lambda kept: fit(kept, None, Stopwatch()), rng)
        snapshot = fit(plays, sessions, stopwatch)
    return replace(snapshot, blend=blend, quality=quality)


class Fitter:
    """Indexes a catalogue's sound once, then makes a snapshot with the fixed blend from any plays."""

    def __init__(self, catalogue: Catalogue, rng: np.random.Generator, stopwatch: Stopwatch) -> None:
        songs = len(catalogue.artists)
        self._rng = rng
        self._artists = catalogue.artists.astype(np.int32)
        recordings = np.arange(songs) if catalogue.recordings is None else catalogue.recordings
        self._recordings = recordings.astype(np.int32)
        with stopwatch("sound neighbours"):
            spaces = sound_spaces(catalogue)
            self._encoders = {name: sound.fit_encoder(space.values) for name, space in spaces.items()}
            self._sound = sound.encode(self._encoders, spaces, songs)
            self._alike = nearest(self._sound, SOUND_NEIGHBOURS, above=sound.UNRELATED)
            self.described = self._sound.any(axis=1) | (self._artists != NONE)
        with stopwatch("genre neighbours"):
            genres = np.zeros((songs, 0), np.float32) if catalogue.genres is None else catalogue.genres
            vectors = sound.pearson_form(genres)
            self._genres = GenreIndex(
                vectors,
                np.asarray(genres.any(axis=1)),
                *nearest(vectors, CONTENT_NEIGHBOURS, above=sound.ANY_COSINE),
            )

    def __call__(
        self, plays: sparse.csr_array, sessions: sparse.csr_array | None, stopwatch: Stopwatch
    ) -> Snapshot:
        model, lender = fit_model(
            plays,
            sessions,
            artists=self._artists,
            sound=self._sound,
            alike=self._alike,
            rng=self._rng,
            stopwatch=stopwatch,
        )
        shelf = Shelf(
            available=np.ones(len(self._artists), np.bool_),
            played=model.audience > 0,
            recordings=self._recordings,
            by_popularity=np.argsort(-model.audience, kind="stable").astype(np.int32),
        )
        return Snapshot(model, self._genres, shelf, lender, fixed_blend(), self._encoders)


def sound_spaces(catalogue: Catalogue) -> dict[str, Vectors]:
    """The embeddings, joined by the genre probabilities if some song has only those."""
    spaces = {name: space for name, space in sorted(catalogue.spaces.items()) if space.values.any()}
    if catalogue.genres is not None:
        embedded = np.zeros(len(catalogue.artists), np.bool_)
        for rows, values in spaces.values():
            embedded[rows] |= values.any(axis=1)
        known = np.flatnonzero(catalogue.genres.any(axis=1)).astype(np.int32)
        if not embedded[known].all():
            spaces[sound.GENRE_SPACE] = Vectors(known, catalogue.genres[known])
    return spaces
