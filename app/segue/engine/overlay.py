"""Bringing a snapshot up to date with the songs that changed after it was built.

Rows are patched in place, so ranking has no second path for them. A mapped snapshot is copy-on-write:
only the patched pages stop being shared.
"""

import numpy as np
from more_itertools import sliced

from segue.engine import sound
from segue.engine.build import sound_spaces
from segue.engine.inputs import NONE, Catalogue, Floats, Ints, Mask, Vectors
from segue.engine.kernels import Int, kernel, step
from segue.engine.model import describe
from segue.engine.snapshot import Snapshot

# Linking a song compares it with every other. A bulk import leaves that to the rebuild that follows.
_COMPARISONS = 10_000_000
_ALWAYS_LINKED = 4
_BLOCK = 16


def update(snapshot: Snapshot, rows: Ints, changed: Catalogue) -> Snapshot:
    """Give these rows the artists and vectors of `changed`, whose newest songs come last."""
    snapshot = _with_room(snapshot, int(rows.max()) + 1, int(changed.artists.max()) + 1)
    spaces = sound_spaces(changed)
    if changed.genres is not None and sound.GENRE_SPACE in snapshot.encoders:
        spaces[sound.GENRE_SPACE] = Vectors(np.arange(len(rows), dtype=np.int32), changed.genres)
    for name, space in spaces.items():
        if name not in snapshot.encoders:
            _add_space(snapshot, name, space.values.shape[1])

    model = snapshot.model
    moved = rows[model.artists[rows] != changed.artists]
    model.artists[rows] = changed.artists
    _file_under_artists(snapshot, moved)
    encoded = sound.encode(snapshot.encoders, spaces, len(rows))
    unlinked = _replace(model.sound, model.alike, model.alike_weights, rows, encoded, sound.UNRELATED)
    snapshot.unlinked = np.append(snapshot.unlinked, unlinked)
    describe(snapshot.model, snapshot.lender, rows)
    if changed.genres is not None:
        if snapshot.genres.vectors.shape[1] == 0:
            blank = np.zeros((len(model.artists), changed.genres.shape[1]), np.float32)
            snapshot.genres = snapshot.genres._replace(vectors=blank)
        vectors, known, alike, weights = snapshot.genres
        known[rows] = changed.genres.any(axis=1)
        _replace(vectors, alike, weights, rows, sound.pearson_form(changed.genres), sound.ANY_COSINE)
    return snapshot


def _with_room(snapshot: Snapshot, songs: int, artists: int) -> Snapshot:
    song_room, artist_room = len(snapshot.model.artists), len(snapshot.model.related)
    if songs <= song_room and artists <= artist_room:
        return snapshot
    return snapshot.enlarged(
        songs=max(songs * 3 // 2 - song_room, 0) if songs > song_room else 0,
        artists=max(artists * 3 // 2 - artist_room, 0),
    )


def _add_space(snapshot: Snapshot, name: str, dimensions: int) -> None:
    snapshot.encoders = snapshot.encoders | {name: sound.plain_encoder(dimensions)}
    model, lender = snapshot.model, snapshot.lender
    snapshot.model = model._replace(sound=np.pad(model.sound, ((0, 0), (0, dimensions))))
    snapshot.lender = lender._replace(from_sound=np.insert(lender.from_sound, [-1] * dimensions, 0, axis=0))


def _file_under_artists(snapshot: Snapshot, rows: Ints) -> None:
    """Add songs to the ends of their artists' lists. An entry under a former artist does no harm."""
    model = snapshot.model
    rows = rows[model.artists[rows] != NONE]
    if len(rows):
        rows = rows[np.argsort(model.artists[rows], kind="stable")]
        artists = model.artists[rows]
        added = np.bincount(artists + 1, minlength=len(model.artist_starts)).cumsum()
        snapshot.model = model._replace(
            artist_songs=np.insert(model.artist_songs, model.artist_starts[artists + 1], rows),
            artist_starts=(model.artist_starts + added).astype(np.int32),
        )


def _replace(vectors: Floats, alike: Ints, weights: Floats, rows: Ints, new: Floats, above: float) -> Ints:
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
