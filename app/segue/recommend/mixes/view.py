"""What mixes, radio and paths read of the serving index. A song is its row there."""

from collections.abc import Iterable

import numpy as np

from segue.db.transactions import reading
from segue.engine.inputs import NONE, Floats, Ints, Mask
from segue.engine.vectors import unit
from segue.library.songs.service import find_songs
from segue.recommend.lists.draws import Browsing
from segue.recommend.lists.serving_index import ServingIndex


def keys_of(ids: Iterable[str]) -> dict[str, int]:
    """Call it before browsing, which holds up other lists."""
    with reading() as db:
        return find_songs(db, set(ids))


def rows_of(index: ServingIndex, keys: Iterable[int]) -> Ints:
    """NONE for a song that has gone."""
    return index.listing.rows_of(np.fromiter(keys, np.int64))


def sound(index: ServingIndex) -> Floats:
    return index.snapshot.sound.vectors


def listening(index: ServingIndex) -> Floats:
    """Each song's place among the listeners' tastes, in the row of its recording."""
    return index.snapshot.factors.vectors


def space_for(index: ServingIndex, rows: Ints) -> Floats:
    """The vectors to compare these songs by: their sound, unless most of them have none."""
    heard = np.count_nonzero(directions(index, sound(index), rows).any(axis=1))
    return sound(index) if 2 * heard >= max(len(rows), 1) else listening(index)


def directions(index: ServingIndex, space: Floats, rows: Ints) -> Floats:
    """Unit vectors, or zero. A song with none of its own has its recording's."""
    own = space[rows]
    return unit(np.where(own.any(axis=1, keepdims=True), own, space[recordings(index)[rows]]))


def artists(index: ServingIndex) -> Ints:
    """(songs, credits), the main artist first, padded with NONE."""
    return index.snapshot.artists.of_song


def recordings(index: ServingIndex) -> Ints:
    """Equal for copies."""
    return index.snapshot.songs.recordings


def with_copies(index: ServingIndex, songs: Mask) -> Mask:
    codes, copies, named = recordings(index), index.snapshot.songs.copies, songs.copy()
    named[codes[copies[songs[copies]]]] = True
    named[copies] = named[codes[copies]]
    return named


def liked_among(browsing: Browsing, songs: Mask) -> tuple[Ints, Floats]:
    """One of these songs for each recording that the listener likes, and its weight."""
    codes, copies = recordings(browsing.index), browsing.index.snapshot.songs.copies
    copy, liked = np.full(len(codes), NONE, np.int32), codes[browsing.liked]
    for some in (liked[songs[liked]], copies[songs[copies]]):
        copy[codes[some]] = some
    rows = copy[liked]
    return rows[rows != NONE], browsing.weights[rows != NONE]
