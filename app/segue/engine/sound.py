"""Embeddings made comparable."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segue.engine.inputs import Floats, Vectors

GENRE_SPACE = "genre probabilities"  # stands in for an embedding where a song has nothing else
UNRELATED = 1e-6  # the cosine of songs that share no space
ANY_COSINE = -2.0
_GENRES_BESIDE_EMBEDDING = 0.4
_MAX_DIMENSIONS = 128
_SAMPLE = 50_000
_WILD = 100
_BLOCK = 20_000


class Encoder(NamedTuple):
    """Standardises one space, and keeps its leading principal components."""

    # In double precision, so that no float32 embedding can overflow.
    mean: NDArray[np.float64]  # (dimensions,)
    projection: NDArray[np.float64]  # (dimensions, kept)


def unit(vectors: NDArray[np.floating]) -> Floats:
    """Scale each vector to length 1. Those that are zero but for rounding become zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return np.asarray(vectors / np.where(lengths > 1e-6, lengths, np.inf), np.float32)


def pearson_form(vectors: Floats) -> Floats:
    """Vectors whose dot products are the Pearson correlations of these; a constant one gives 0."""
    return unit(vectors - vectors.sum(axis=-1, keepdims=True) / max(vectors.shape[-1], 1))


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
    components = np.linalg.eigh(standard.T @ standard).eigenvectors[:, ::-1][:, :_MAX_DIMENSIONS]
    return Encoder(mean, components / spread[:, None])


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
            weight = _GENRES_BESIDE_EMBEDDING if name == GENRE_SPACE else 1
            for first in range(0, len(spaces[name].songs), _BLOCK):
                block = slice(first, first + _BLOCK)
                rows, values = spaces[name].songs[block], spaces[name].values[block]
                known = values.any(axis=1, keepdims=True)
                sound[rows, start:stop] = unit((values - mean) @ projection) * known * weight
        start = stop
    return unit(sound)
