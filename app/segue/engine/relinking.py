"""Mending lists of nearest neighbours in place, for songs whose vectors change after a build."""

import numpy as np
from more_itertools import sliced

from segue.engine.inputs import NONE, Floats, Ints, Mask
from segue.engine.kernels import Int, kernel, step

# Linking a song compares it with every other. A bulk import leaves that to the rebuild that follows.
_COMPARISONS = 10_000_000
_ALWAYS_LINKED = 4
_BLOCK = 16


def replace_vectors(
    vectors: Floats, alike: Ints, weights: Floats, rows: Ints, new: Floats, above: float
) -> Ints:
    """Store the vectors that differ and mend the neighbour lists. Return the rows left unlinked."""
    differs = (np.abs(vectors[rows] - new) > 1e-4).any(axis=1)
    rows, new = rows[differs], new[differs]
    if vectors[rows].any():
        stale = np.zeros(len(vectors), np.bool_)
        stale[rows] = True
        _unlink(alike, weights, stale)
    vectors[rows] = new

    linked: Ints = rows[new.any(axis=1)]
    unlinked = linked[:0]
    if len(linked) * len(vectors) > _COMPARISONS:
        linked, unlinked = linked[-_ALWAYS_LINKED:], linked[:-_ALWAYS_LINKED]
    for block in sliced(linked, _BLOCK):
        _link(alike, weights, block, vectors[block] @ vectors.T, above)
    return unlinked


@kernel
def _unlink(alike: Ints, weights: Floats, stale: Mask) -> None:
    for song in range(len(alike)):
        kept = 0
        for edge in range(alike.shape[1]):
            other = alike[song, edge]
            if other == NONE:
                break
            if not (stale[song] or stale[other]):
                if kept != edge:
                    alike[song, kept], weights[song, kept] = other, weights[song, edge]
                kept += 1
        for edge in range(kept, alike.shape[1]):
            if alike[song, edge] != NONE:
                alike[song, edge], weights[song, edge] = NONE, 0


@kernel
def _link(alike: Ints, weights: Floats, songs: Ints, cosines: Floats, above: float) -> None:
    """Offer each song to every other's list, and every other to its own."""
    for place, song in enumerate(songs):
        for other in range(len(alike)):
            cosine = cosines[place, other]
            if other != song and cosine > above and cosine != 0:
                for owner, guest in ((np.int64(song), other), (other, np.int64(song))):
                    if cosine > weights[owner, -1] or (cosine < 0 and alike[owner, -1] == NONE):
                        _insert(alike[owner], weights[owner], guest, cosine)


@step
def _insert(alike: Ints, weights: Floats, song: Int, cosine: float) -> None:
    for other in alike:
        if other == song:
            return
    edge = len(alike) - 1
    while edge > 0 and (alike[edge - 1] == NONE or weights[edge - 1] < cosine):
        alike[edge], weights[edge] = alike[edge - 1], weights[edge - 1]
        edge -= 1
    alike[edge], weights[edge] = song, cosine
