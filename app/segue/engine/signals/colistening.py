"""Songs that share listeners with the listener's own."""

from typing import ClassVar

import numpy as np

from segue.engine.colistening import neighbours
from segue.engine.inputs import NONE, Floats, Ints
from segue.engine.kernels import fetch_rows, kernel
from segue.engine.settings import SETTINGS
from segue.engine.signals.base import Candidates, Signal, Taste, Training
from segue.engine.signals.slots import Reach, damping, fill_roots, slot_of, unmark

_COSINE_BESIDE_REGRESSION = np.float32(SETTINGS.colistening.cosine_beside_regression)
REGRESSION, COSINE, COSINE_SQUARED, WALK, VOTES, _COLUMNS = range(6)


class CoListening(Signal):
    name = "co-listening"
    # Each song's neighbours, summed over the history in five ways.
    columns: ClassVar = {"regression": 3.0, "cosine": 1.5, "cosine_squared": 0.0, "walk": 0.0, "votes": 0.0}
    reason, reason_columns = "listened_together", tuple(columns)
    share = 0.4
    per_song: ClassVar = {"neighbours": NONE, "weights": 0}

    neighbours: Ints  # (songs, k)
    weights: Floats  # (songs, k, 2) regression weight and cosine

    def learn(self, training: Training) -> None:
        settings = SETTINGS.colistening
        self.neighbours, self.weights = neighbours(
            training.listening, settings.song_neighbours, settings.song_ridge
        )

    def reach(self, taste: Taste, marks: Ints) -> Reach:
        audience = self.peers.songs.audience
        return Reach(*_reach(self.neighbours, self.weights, audience, taste.songs, taste.weights, marks))

    def candidates(self, reach: Reach, free: np.ndarray, size: int, marks: Ints) -> Candidates:
        return reach.rows, reach.strengths

    def fill(self, taste: Taste, reach: Reach, songs: Ints, marks: Ints, out: Floats) -> None:
        fill_roots(reach.rows, reach.table, damping(len(taste.songs)), songs, marks, out)

    def sources(self, taste: Taste, reach: Reach, songs: Ints, wanted: Floats, marks: Ints) -> Ints:
        return _sources(self.neighbours, self.weights, taste.songs, taste.weights, songs, marks)


@kernel
def _reach(
    together: Ints, strengths: Floats, audience: Floats, songs: Ints, weights: Floats, marks: Ints
) -> tuple[Ints, Floats, Floats]:
    fetch_rows(together, songs)
    fetch_rows(strengths, songs)
    rows = np.zeros(len(songs) * together.shape[1] + 2, np.int32)
    table, used = np.zeros((len(rows), _COLUMNS), np.float32), np.int64(1)
    for place in range(len(songs)):
        song, weight = np.uint32(songs[place]), weights[place]
        walk = weight / np.sqrt(audience[song] + np.float32(1))
        for edge in range(together.shape[1]):
            if together[song, edge] == NONE:
                break
            slot, used = slot_of(together[song, edge], marks, rows, used)
            regression, cosine = strengths[song, edge, 0], strengths[song, edge, 1]
            table[slot, REGRESSION] += weight * regression
            table[slot, COSINE] += weight * cosine
            table[slot, COSINE_SQUARED] += weight * cosine * cosine
            table[slot, WALK] += walk * cosine
            table[slot, VOTES] += weight
    unmark(rows[:used], marks)
    proposed = np.zeros(used, np.float32)
    for slot in range(used):
        proposed[slot] = table[slot, REGRESSION] + _COSINE_BESIDE_REGRESSION * table[slot, COSINE]
    return rows[:used], proposed, table


@kernel
def _sources(
    together: Ints, strengths: Floats, songs: Ints, weights: Floats, listed: Ints, marks: Ints
) -> Ints:
    evidence, sources = np.zeros(len(listed), np.float32), np.zeros(len(listed), np.int32)
    for place in range(len(listed)):
        marks[listed[place]], sources[place] = place + 1, NONE
    for index in range(len(songs)):
        source = np.uint32(songs[index])
        for edge in range(together.shape[1]):
            if together[source, edge] == NONE:
                break
            place = marks[np.uint32(together[source, edge])] - 1
            if place >= 0:
                strength = weights[index] * (strengths[source, edge, 0] + strengths[source, edge, 1])
                if strength > evidence[place]:
                    evidence[place], sources[place] = strength, source
    unmark(listed, marks)
    return sources
