"""Embeddings made comparable, and each song's nearest neighbours among them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.engine.inputs import NONE, Floats, Ints, Vectors

GENRE_SPACE = "genre probabilities"  # stands in for an embedding where a song has nothing else
UNRELATED = 1e-6  # the cosine of songs that share no space
ANY_COSINE = -2.0
_GENRES_BESIDE_EMBEDDING = 0.4
_MAX_DIMENSIONS = 128
_SAMPLE = 50_000
_WILD = 100
_BLOCK = 20_000
_EXACT_UP_TO = 20_000
_RECALL = 0.97
_RECALL_SAMPLE = 500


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


def nearest(vectors: Floats, count: int, *, above: float) -> tuple[Ints, Floats]:
    """Each unit vector's `count` nearest others with a cosine `above` that, and those cosines."""
    neighbours = np.full((len(vectors), count), NONE, np.int32)
    cosines = np.zeros((len(vectors), count), np.float32)
    rows = np.flatnonzero(vectors.any(axis=1)).astype(np.int32)
    if len(rows) == 0:
        return neighbours, cosines
    found, places = _search(np.ascontiguousarray(vectors[rows]), count + 1)
    # Among identical vectors a song need not come first in its own list, or appear in it at all.
    found[places == np.arange(len(rows))[:, None]] = -np.inf
    order = np.lexsort((places, -found))[:, :count]
    found, places = np.take_along_axis(found, order, 1), np.take_along_axis(places, order, 1)
    close = found > above
    neighbours[rows] = np.where(close, rows[places], NONE)
    cosines[rows] = np.where(close, found, 0)
    return neighbours, cosines


def _search(vectors: Floats, count: int) -> tuple[Floats, Ints]:
    """Search exactly in a small catalogue. In a large one, probe as many cells as the recall needs."""
    import faiss  # slow to import, and servers never search

    songs, width = vectors.shape
    if songs <= _EXACT_UP_TO:
        exact, neighbours = faiss.knn(vectors, vectors, count, metric=faiss.METRIC_INNER_PRODUCT)
        return exact, neighbours.astype(np.int32)

    cells = int(2 * songs**0.5)
    index: Any = faiss.index_factory(width, f"IVF{cells},Flat", faiss.METRIC_INNER_PRODUCT)
    index.cp.max_points_per_centroid = 64
    index.train(vectors)
    index.add(vectors)
    sample = np.ascontiguousarray(vectors[:: songs // _RECALL_SAMPLE])
    furthest = faiss.knn(sample, vectors, count, metric=faiss.METRIC_INNER_PRODUCT)[0][:, -1:]
    while index.nprobe < cells and (index.search(sample, count)[0] >= furthest - 1e-6).mean() < _RECALL:
        index.nprobe += 1 + index.nprobe // 2
    # Songs of one cell probe much the same cells, so searching them together stays in the CPU's cache.
    order = np.argsort(index.quantizer.assign(vectors, 1)[:, 0])
    cosines, places = np.empty((songs, count), np.float32), np.empty((songs, count), np.int32)
    for block in np.array_split(order, songs // _EXACT_UP_TO):
        cosines[block], places[block] = index.search(vectors[block], count)
    return cosines, places
