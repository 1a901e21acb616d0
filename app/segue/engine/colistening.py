"""What is listened to together: a sparse regression per song, and a low-rank view of all of them.

The same code serves artists and albums, from a matrix whose columns are those.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count

import numpy as np
from scipy import sparse

from segue.engine.inputs import NONE, Floats, Ints
from segue.engine.kernels import parallel_kernel, strongest
from segue.engine.log import Log
from segue.engine.settings import SETTINGS
from segue.engine.vectors import unit

_SETTINGS = SETTINGS.colistening
_BLOCK = 2048


def listening_rows(log: Log) -> sparse.csr_array:
    """Play counts, with a row for each set of songs that count as listened to together.

    In a household nearly every song shares a listener with every other, so only sittings say anything.
    """
    plays, lengths = log.plays, np.diff(log.plays.indptr)
    listeners = np.count_nonzero(lengths)
    if listeners >= SETTINGS.sittings.as_listeners_below:
        return plays
    if listeners < _SETTINGS.household:
        plays = plays[np.flatnonzero(lengths <= _SETTINGS.longest_household_row)]
    sittings, songs = log.sittings[~log.listens.skipped], log.listens.songs[~log.listens.skipped]
    begins = (np.arange(len(songs)) - np.searchsorted(sittings, sittings)) % SETTINGS.sittings.longest == 0
    entries = np.ones(len(songs), np.float32), (begins.cumsum() - 1, songs)
    rows = sparse.csr_array(entries, shape=(np.count_nonzero(begins), plays.shape[1]))
    return sparse.vstack((plays, rows), format="csr", dtype=np.float32)


def weighted(counts: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """Play counts as evidence: logs, scaled per row so that a long one says less of each pair."""
    result = counts.astype(np.float32)
    for row in np.flatnonzero(np.diff(result.indptr) > _SETTINGS.longest_row):
        values = result.data[result.indptr[row] : result.indptr[row + 1]]
        values[np.argsort(values + rng.random(len(values)))[: -_SETTINGS.longest_row]] = 0
    result.eliminate_zeros()
    result.data = np.log1p(result.data)
    lengths = np.diff(result.indptr)
    means = (np.maximum(lengths, 1) / _SETTINGS.usual_row) ** -_SETTINGS.long_rows_fade
    scales = means * lengths / np.maximum(result.sum(axis=1), 1e-9)
    result.data *= np.repeat(scales.astype(np.float32), lengths)
    return result


def neighbours(listening: sparse.csr_array, count: int, ridge: float) -> tuple[Ints, Floats]:
    """Each column's `count` closest columns, and for each a regression weight and a cosine."""
    songs = listening.shape[1]
    by_song = listening.tocsc()
    energy = np.asarray(listening.power(2).sum(axis=0), np.float32)
    scale = (1 / np.sqrt(energy + 1)).astype(np.float32)
    pairs = np.full((songs, _SETTINGS.pairs_kept), NONE, np.int32)
    products = np.zeros((songs, _SETTINGS.pairs_kept), np.float32)
    rows, columns = _arrays(listening), _arrays(by_song)
    _in_blocks(songs, lambda start, stop: _closest_pairs(start, stop, rows, columns, scale, pairs, products))

    closest = np.full((songs, count), NONE, np.int32)
    weights = np.zeros((songs, count, 2), np.float32)
    unexplained = np.empty(songs, np.float32)
    _in_blocks(
        songs,
        lambda start, stop: _regress(
            start, stop, pairs, products, energy, ridge, closest, weights, unexplained
        ),
    )
    # Each song was predicted from its neighbours, and ranking needs the opposite direction. The
    # inverse of the Gram matrix is symmetric, so the two differ by the ratio of the residual variances.
    weights[:, :, 0] *= unexplained[closest] / unexplained[:, None]
    return closest, weights


def factors(listening: sparse.csr_array, rng: np.random.Generator) -> Floats:
    """Unit vectors from a randomised SVD of the matrix with its rows and columns evened out."""
    songs = listening.shape[1]
    result = np.zeros((songs, SETTINGS.factors.rank), np.float32)
    if listening.nnz == 0:
        return result
    # With as many factors as rows, nothing would be smoothed over.
    rank = min(max(int(np.count_nonzero(np.diff(listening.indptr))) // 4, 8), SETTINGS.factors.rank)
    evened = listening.copy()
    evened.data /= np.sqrt(np.repeat(listening.sum(axis=1), np.diff(listening.indptr)))
    evened.data /= np.sqrt(listening.sum(axis=0) + 3)[listening.indices]
    basis = rng.standard_normal((songs, rank + 8), np.float32)
    for _ in range(SETTINGS.factors.iterations):
        basis = evened.T @ (evened @ basis)
        # Orthonormalising through the small Gram matrix is far cheaper than a QR of the tall one.
        values, rotation = np.linalg.eigh((basis.T @ basis).astype(np.float64))
        kept = np.flatnonzero(values > 1e-6 * values[-1])[::-1]
        basis = basis @ (rotation[:, kept] / np.sqrt(values[kept])).astype(np.float32)
    weighted = (basis * (values[kept] ** 0.25).astype(np.float32))[:, :rank]
    result[:, : weighted.shape[1]] = unit(weighted)
    return result


_Compressed = tuple[np.ndarray, Ints, Floats]


def _arrays(matrix: sparse.csr_array | sparse.csc_array) -> _Compressed:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data


def _in_blocks(total: int, work: Callable[[int, int], None]) -> None:
    with ThreadPoolExecutor(cpu_count()) as threads:
        list(threads.map(lambda start: work(start, min(start + _BLOCK, total)), range(0, total, _BLOCK)))


@parallel_kernel
def _closest_pairs(
    start: int,
    stop: int,
    rows: _Compressed,
    columns: _Compressed,
    scale: Floats,
    pairs: Ints,
    products: Floats,
) -> None:
    """Compute rows of the Gram matrix one at a time, and keep the entries with the highest cosines."""
    row_starts, row_songs, row_values = rows
    column_starts, column_listeners, column_values = columns
    totals = np.zeros(len(scale), np.float32)
    met = np.empty(len(scale) + 1, np.int32)
    cosines = np.empty(len(scale), np.float32)
    for song in range(start, stop):
        count = 0
        totals[song] = 1  # so that it never meets itself
        for entry in range(column_starts[song], column_starts[song + 1]):
            listener, value = column_listeners[entry], column_values[entry]
            for other_entry in range(row_starts[listener], row_starts[listener + 1]):
                other = np.uint32(row_songs[other_entry])
                met[count] = other
                count += totals[other] == 0
                totals[other] += value * row_values[other_entry]
        for place in range(count):
            cosines[place] = totals[met[place]] * scale[met[place]]
        for kept, place in enumerate(strongest(cosines[:count], pairs.shape[1])):
            pairs[song, kept] = met[place]
            products[song, kept] = totals[met[place]]
        for place in range(count):
            totals[met[place]] = 0
        totals[song] = 0


@parallel_kernel
def _regress(
    start: int,
    stop: int,
    pairs: Ints,
    products: Floats,
    energy: Floats,
    ridge: float,
    closest: Ints,
    weights: Floats,
    unexplained: Floats,
) -> None:
    """Regress each song on its closest ones: ridge with non-negative weights, by coordinate descent."""
    width = closest.shape[1]
    # Songs outside the regression, and NONE, which indexes the extra last entry, go to a spare column.
    places = np.full(len(energy) + 1, width, np.int32)
    gram = np.empty((width, width + 1), np.float32)
    cosines = np.empty(pairs.shape[1], np.float32)
    target, residual = np.empty(width, np.float32), np.empty(width, np.float32)
    for song in range(start, stop):
        for pair, other in enumerate(pairs[song]):
            cosines[pair] = products[song, pair] / np.sqrt((energy[song] + 1) * (energy[other] + 1))
        chosen = strongest(cosines, width)
        size = len(chosen)
        for place, pair in enumerate(chosen):
            closest[song, place] = pairs[song, pair]
            places[pairs[song, pair]] = place
            weights[song, place, 1] = cosines[pair]
            target[place] = residual[place] = products[song, pair]

        gram.fill(0)
        for place in range(size):
            other = closest[song, place]
            for pair in range(pairs.shape[1]):
                gram[place, places[pairs[other, pair]]] = products[other, pair]
        for place in range(size):
            places[closest[song, place]] = width
            gram[place, place] = energy[closest[song, place]] + ridge
            for earlier in range(place):
                gram[place, earlier] = gram[earlier, place] = max(gram[place, earlier], gram[earlier, place])

        for _ in range(_SETTINGS.sweeps):
            for place in range(size):
                step = max(residual[place] / gram[place, place], -weights[song, place, 0])
                if step != 0:
                    weights[song, place, 0] += step
                    for other in range(size):
                        residual[other] -= step * gram[place, other]
        explained = 0.0
        for place in range(size):
            explained += weights[song, place, 0] * target[place]
        unexplained[song] = max(energy[song] - explained, 0) + ridge
