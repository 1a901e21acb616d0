"""Small operations on arrays of vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from segue.engine.inputs import Floats, Ints
from segue.engine.kernels import direction, dot, fetch_rows, kernel

UNSCORED = -2.0  # a song with no vector to compare comes after every cosine
COARSE_ONE = 127

Bytes = NDArray[np.int8]


def unit(vectors: NDArray[np.floating]) -> Floats:
    """Scale each vector to length 1. Those that are zero but for rounding become zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return np.asarray(vectors / np.where(lengths > 1e-6, lengths, np.inf), np.float32)


def coarse(vectors: Floats) -> Bytes:
    """Vectors no longer than 1, in a quarter of the room. A scan of thousands mostly waits for memory."""
    return np.asarray(np.rint(vectors.clip(-1, 1) * COARSE_ONE), np.int8)


def pearson_form(vectors: Floats) -> Floats:
    """Vectors whose dot products are the Pearson correlations of these; a constant one gives 0."""
    return unit(vectors - vectors.sum(axis=-1, keepdims=True) / max(vectors.shape[-1], 1))


@kernel
def along(vectors: NDArray[Any], songs: Ints, weights: Floats, among: Ints) -> Floats:
    """How far each of `among` lies along the weighted sum of `songs`."""
    towards = direction(vectors, songs, weights)
    fetch_rows(vectors, among)
    lengths = np.zeros(len(among), np.float32)
    for place in range(len(among)):
        lengths[place] = dot(vectors, among[place], towards)
    return lengths


@kernel
def closest(vectors: Floats, songs: Ints, listed: Ints, wanted: Floats, least: float) -> Ints:
    """For each listed song where `wanted` is positive, the nearest of `songs` above a cosine, or -1."""
    found = np.zeros(len(listed), np.int32)
    for place, song in enumerate(listed):
        found[place], nearest = -1, least
        if wanted[place] > 0:
            for source in songs:
                cosine = dot(vectors, source, vectors[song])
                if source != song and cosine > nearest:
                    found[place], nearest = source, float(cosine)
    return found


@kernel
def cosines(vectors: Floats, towards: Floats) -> Floats:
    """Unlike a BLAS product, this rounds every row alike, so equal vectors really tie."""
    result = np.zeros(len(vectors), np.float32)
    for song in range(len(vectors)):
        result[song] = dot(vectors, np.int32(song), towards)
    return result
