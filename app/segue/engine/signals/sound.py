"""Songs that sound like the listener's."""

from typing import ClassVar

import numpy as np

from segue.engine import sound
from segue.engine.inputs import NO_SONGS, NONE, Catalogue, Floats, Ints, Mask, Vectors
from segue.engine.kernels import fetch_rows, kernel
from segue.engine.nearest import nearest
from segue.engine.relinking import replace_vectors
from segue.engine.settings import SETTINGS
from segue.engine.signals.base import Candidates, Signal, Taste
from segue.engine.signals.popularity import Popularity
from segue.engine.signals.slots import Reach, damping, fill_roots, slot_of, unmark
from segue.engine.vectors import Bytes, along, closest, coarse

_NEW_SONGS_FIRST = np.float32(SETTINGS.shortlist.new_songs_first)
NEIGHBOURS, TASTE, KNOWN = range(3)


class Sound(Signal):
    name = "sound"
    columns: ClassVar = {"sound_neighbours": 1.0, "sound_taste": 1.5, "has_sound": 0.0}
    reason, reason_columns = "sounds_like", ("sound_neighbours", "sound_taste")
    share = 0.12
    per_song: ClassVar = {"vectors": 0, "coarse": 0, "known": 0, "neighbours": NONE, "cosines": 0}

    vectors: Floats  # (songs, width) unit vectors, or zero
    coarse: Bytes  # the same
    known: Mask  # (songs,)
    neighbours: Ints  # (songs, k) nearest first
    cosines: Floats  # (songs, k)
    unlinked: Ints  # songs that came in bulk since the build, and are in no list of neighbours
    spaces: dict[str, tuple[int, int]]  # each encoder's dimensions in and out, in the order of their columns
    coefficients: np.ndarray  # those encoders' means and projections, end to end

    @property
    def encoders(self) -> dict[str, sound.Encoder]:
        encoders, start = {}, 0
        for name, (dimensions, kept) in self.spaces.items():
            middle, stop = start + dimensions, start + dimensions * (kept + 1)
            projection = self.coefficients[middle:stop].reshape(dimensions, kept)
            encoders[name], start = sound.Encoder(self.coefficients[start:middle], projection), stop
        return encoders

    def _add_space(self, name: str, encoder: sound.Encoder) -> None:
        self.spaces = self.spaces | {name: encoder.projection.shape}
        self.coefficients = np.concatenate((self.coefficients, encoder.mean, encoder.projection.ravel()))

    def describe(self, catalogue: Catalogue) -> None:
        self.spaces, self.coefficients, self.unlinked = {}, np.empty(0), NO_SONGS
        spaces = sound.sound_spaces(catalogue)
        for name, space in spaces.items():
            self._add_space(name, sound.fit_encoder(space.values))
        self.vectors = sound.encode(self.encoders, spaces, catalogue.size)
        self.known = np.asarray(self.vectors.any(axis=1))
        # A recording sounds like whichever of its copies has been analysed.
        recordings = self.peers.songs.recordings
        lending = np.flatnonzero(self.known & ~self.known[recordings])
        self.vectors[recordings[lending]], self.known[recordings[lending]] = self.vectors[lending], True
        self.coarse, count = coarse(self.vectors), SETTINGS.content.sound_neighbours
        self.neighbours, self.cosines = nearest(self.vectors, count, above=sound.UNRELATED)

    def update(self, rows: Ints, changed: Catalogue) -> None:
        spaces = sound.sound_spaces(changed)
        if changed.genres is not None and sound.GENRE_SPACE in self.spaces:
            spaces[sound.GENRE_SPACE] = Vectors(np.arange(len(rows), dtype=np.int32), changed.genres)
        for name, space in spaces.items():
            if name not in self.spaces:
                self._add_space(name, sound.plain_encoder(space.values.shape[1]))
                wider = (0, 0), (0, space.values.shape[1])
                self.vectors, self.coarse = np.pad(self.vectors, wider), np.pad(self.coarse, wider)
        vectors = sound.encode(self.encoders, spaces, len(rows))
        known = np.asarray(vectors.any(axis=1))
        # A row that stands for several copies keeps a sound that it lacks itself, and takes a copy's.
        recordings = self.peers.songs.recordings
        kept = ~known & np.isin(rows, recordings[self.peers.songs.copies])
        lending = known & ~np.isin(recordings[rows], rows[known]) & ~self.known[recordings[rows]]
        borrowing, first = np.unique(recordings[rows[lending]], return_index=True)
        rows = np.concatenate((rows[~kept], borrowing))
        vectors = np.concatenate((vectors[~kept], vectors[lending][first]))
        self.known[rows], self.coarse[rows] = vectors.any(axis=1), coarse(vectors)
        unlinked = replace_vectors(
            self.vectors, self.neighbours, self.cosines, rows, vectors, sound.UNRELATED
        )
        self.unlinked = np.append(self.unlinked, unlinked)

    def reach(self, taste: Taste, marks: Ints) -> Reach | None:
        if not self.spaces:
            return None
        newness = self.peers.of(Popularity).newness
        return Reach(*_reach(self.neighbours, self.cosines, newness, taste.songs, taste.weights, marks))

    def candidates(self, reach: Reach, free: np.ndarray, size: int, marks: Ints) -> Candidates:
        return reach.rows, reach.strengths

    def fill(self, taste: Taste, reach: Reach, songs: Ints, marks: Ints, out: Floats) -> None:
        fill_roots(reach.rows, reach.table, damping(len(taste.songs)), songs, marks, out[: NEIGHBOURS + 1])
        out[TASTE] = along(self.vectors, taste.songs, taste.weights, songs)
        out[KNOWN] = self.known.take(songs)

    def sources(self, taste: Taste, reach: Reach, songs: Ints, wanted: Floats, marks: Ints) -> Ints:
        return closest(self.vectors, taste.songs, songs, wanted, SETTINGS.content.sounds_alike)


@kernel
def _reach(
    alike: Ints, cosines: Floats, newness: Floats, songs: Ints, weights: Floats, marks: Ints
) -> tuple[Ints, Floats, Floats]:
    fetch_rows(alike, songs)
    fetch_rows(cosines, songs)
    rows = np.zeros(len(songs) * alike.shape[1] + 2, np.int32)
    table, used = np.zeros((len(rows), 1), np.float32), np.int64(1)
    for place in range(len(songs)):
        song, weight = np.uint32(songs[place]), weights[place]
        for edge in range(alike.shape[1]):
            if alike[song, edge] == NONE:
                break
            slot, used = slot_of(alike[song, edge], marks, rows, used)
            table[slot, NEIGHBOURS] += weight * cosines[song, edge] * cosines[song, edge]
    unmark(rows[:used], marks)
    proposed = np.zeros(used, np.float32)
    for slot in range(1, used):
        proposed[slot] = table[slot, NEIGHBOURS] * (
            1 + _NEW_SONGS_FIRST * newness[np.uint32(rows[slot])] ** 2
        )
    return rows[:used], proposed, table
