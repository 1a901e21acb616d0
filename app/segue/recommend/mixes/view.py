"""What mixes, radio and paths read of the serving index. A song is its row there."""

from collections.abc import Iterable

import numpy as np

from segue.db.transactions import reading
from segue.engine.inputs import NONE, Floats, Ints, Mask
from segue.library.songs.service import find_songs
from segue.recommend.lists.serving_index import ServingIndex


def keys_of(ids: Iterable[str]) -> dict[str, int]:
    """Call it before browsing, which holds up other lists."""
    with reading() as db:
        return find_songs(db, set(ids))


def rows_of(index: ServingIndex, keys: Iterable[int]) -> Ints:
    """NONE for a song that has gone."""
    return index.listing.rows_of(np.fromiter(keys, np.int64))


def marked(index: ServingIndex, keys: Iterable[int]) -> Mask:
    mask, rows = np.zeros(len(recordings(index)), np.bool_), rows_of(index, keys)
    mask[rows[rows != NONE]] = True
    return mask


def sound(index: ServingIndex) -> Floats:
    return index.snapshot.model.sound


def listening(index: ServingIndex) -> Floats:
    """Each song's place among the listeners' tastes. The vectors are at most 1 long."""
    return index.snapshot.model.factors


def space_for(index: ServingIndex, rows: Ints) -> Floats:
    """The vectors to compare these songs by: their sound, unless most of them have none."""
    heard = np.count_nonzero(sound(index)[rows].any(axis=1))
    return sound(index) if 2 * heard >= max(len(rows), 1) else listening(index)


def artists(index: ServingIndex) -> Ints:
    """(songs, credits), the main artist first, padded with NONE."""
    return index.snapshot.model.artists[:, None]


def recordings(index: ServingIndex) -> Ints:
    """Equal for copies."""
    return index.snapshot.shelf.recordings


def with_copies(index: ServingIndex, keys: Iterable[int]) -> Mask:
    codes = recordings(index)
    named = np.zeros(len(codes), np.bool_)
    named[codes[marked(index, keys)]] = True
    return named[codes]
