"""Each song's nearest neighbours among unit vectors."""

from typing import Any

import numpy as np

from segue.engine.inputs import NONE, Floats, Ints

_EXACT_UP_TO = 20_000
_RECALL = 0.97
_RECALL_SAMPLE = 500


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
