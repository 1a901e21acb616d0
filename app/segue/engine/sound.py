"""Embeddings made comparable."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segue.engine.inputs import Catalogue, Floats, Vectors
from segue.engine.settings import SETTINGS
from segue.engine.vectors import unit

GENRE_SPACE = "genre probabilities"  # stands in for an embedding where a song has nothing else
UNRELATED = 1e-6  # the cosine of songs that share no space

_SAMPLE = 50_000
_WILD = 100
_BLOCK = 20_000


class Encoder(NamedTuple):
    """Standardises one space, and keeps its leading principal components."""

    # In double precision, so that no float32 embedding can overflow.
    mean: NDArray[np.float64]  # (dimensions,)
    projection: NDArray[np.float64]  # (dimensions, kept)


def sound_spaces(catalogue: Catalogue) -> dict[str, Vectors]:
    """The embeddings, joined by the genre probabilities if some song has only those."""
    spaces = {name: space for name, space in sorted(catalogue.spaces.items()) if space.values.any()}
    if catalogue.genres is not None:
        embedded = np.zeros(catalogue.size, np.bool_)
        for rows, values in spaces.values():
            embedded[rows] |= values.any(axis=1)
        known = np.flatnonzero(catalogue.genres.any(axis=1)).astype(np.int32)
        if not embedded[known].all():
            spaces[GENRE_SPACE] = Vectors(known, catalogue.genres[known])
    return spaces


def fit_encoder(values: Floats) -> Encoder:
    sample = values[:: len(values) // _SAMPLE + 1].astype(np.float64)
    sample = sample[sample.any(axis=1)]
    if len(sample):
        # One wild vector would set every dimension's scale, and make all the other songs look alike.
        sizes = np.abs(sample).max(axis=1)
        sample = sample[sizes <= _WILD * np.median(sizes)]
    if len(sample) < 3 or not np.ptp(sample, axis=0).any():
        return plain_encoder(values.shape[1])
    mean, spread = sample.mean(axis=0), sample.std(axis=0)
    spread = np.maximum(spread, 0.1 * spread.mean())  # an almost constant dimension is only noise
    standard = (sample - mean) / spread
    components = np.linalg.eigh(standard.T @ standard).eigenvectors[:, ::-1]
    return Encoder(mean, components[:, : SETTINGS.content.sound_dimensions] / spread[:, None])


def plain_encoder(dimensions: int) -> Encoder:
    """For a space with too few vectors to standardise."""
    return Encoder(np.zeros(dimensions), np.eye(dimensions))


def encode(encoders: dict[str, Encoder], spaces: dict[str, Vectors], songs: int) -> Floats:
    """One unit vector per song, in which each space has columns of its own.

    A dot product therefore adds up cosines within spaces, and never compares across them.
    """
    sound = np.zeros((songs, sum(encoder.projection.shape[1] for encoder in encoders.values())), np.float32)
    start = 0
    for name, (mean, projection) in encoders.items():
        stop = start + projection.shape[1]
        if name in spaces and spaces[name].values.shape[1] == len(mean):
            weight = SETTINGS.content.genres_beside_embedding if name == GENRE_SPACE else 1
            for first in range(0, len(spaces[name].songs), _BLOCK):
                block = slice(first, first + _BLOCK)
                rows, values = spaces[name].songs[block], spaces[name].values[block]
                known = values.any(axis=1, keepdims=True)
                sound[rows, start:stop] = unit((values - mean) @ projection) * known * weight
        start = stop
    return unit(sound)
