"""Which songs share an artist, and which are copies of one recording."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from segue.engine.inputs import NONE, Ints
from segue.library.songs.matching import name_key

Digests = NDArray[np.int64]

# What taggers write in place of an artist.
NOBODY = {"", "unknown", "unknown artist", "various artists"}


def digest(text: str | None) -> int:
    """Stands for the text in an array. No text is 0."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True) if text else 0


def digests(texts: Iterable[str | None]) -> Digests:
    return np.fromiter(map(digest, texts), np.int64)


def artist_digests(names: Sequence[str | None]) -> Digests:
    keys = {name: name_key(name or "") for name in set(names)}
    by_name = {name: 0 if key in NOBODY else digest(key) for name, key in keys.items()}
    return np.fromiter((by_name[name] for name in names), np.int64)


def artist_codes(artists: Digests, known: Digests | None = None) -> tuple[Ints, Digests]:
    """Each song's index among the known artists, and those artists with the new ones added at the end."""
    known = np.empty(0, np.int64) if known is None else known
    distinct = np.unique(artists[artists != 0])
    places = np.flatnonzero(np.isin(known, distinct))
    new = np.setdiff1d(distinct, known[places])
    places = np.append(places, len(known) + np.arange(len(new)))
    known = np.append(known, new) if len(new) else known
    codes = np.full(len(artists), NONE, np.int32)
    codes[artists != 0] = places[np.argsort(known[places])][np.searchsorted(distinct, artists[artists != 0])]
    return codes, known


def recording_codes(names: Digests, mbids: Digests) -> Ints:
    """For each song, the first one that it is joined to by equal names or an equal MusicBrainz id."""
    songs = np.arange(len(names))
    firsts = []
    for column in (names, mbids):
        _, first, group = np.unique(column, return_index=True, return_inverse=True)
        firsts.append(np.where(column != 0, first[group], songs))
    links = np.ones(2 * len(songs)), (np.tile(songs, 2), np.concatenate(firsts))
    _, component = connected_components(
        sparse.coo_array(links, shape=(len(songs), len(songs))), directed=False
    )
    return np.asarray(np.unique(component, return_index=True)[1][component], np.int32)
