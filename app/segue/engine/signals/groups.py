"""Songs by the listener's artists, or from their albums, and by those that share listeners with them."""

from typing import ClassVar

import numpy as np

from segue.engine.colistening import neighbours, weighted
from segue.engine.inputs import NONE, Catalogue, Floats, Ints, Links
from segue.engine.kernels import fetch_rows, kernel
from segue.engine.settings import SETTINGS
from segue.engine.signals.base import Taste, Training
from segue.engine.signals.members import Membership, heaviest_in_group
from segue.engine.signals.slots import Reach, mark, slot_of, unmark

_COLUMNS = (
    "songs",  # the listener's songs in the group
    "share",  # of the listener's history
    "known",  # the share of the group's songs that the listener has
    "regression",  # co-listening between groups
    "cosine",
    "listeners",
    "size",
    "listeners_share",  # of the group's listeners, those who play this song
    "given",  # whether the song is in any
)
SONGS, SHARE, KNOWN, REGRESSION, COSINE, LISTENERS, SIZE, LISTENERS_SHARE, GIVEN = range(len(_COLUMNS))
_OWN_WEIGHT, _OWN_SONGS, _REGRESSION, _COSINE = range(4)  # in the table of groups


def _named(prefix: str, **weights: float) -> dict[str, float]:
    return {f"{prefix}_{column}": weights.get(column, 0.0) for column in _COLUMNS}


class Groups(Membership):
    per_group: ClassVar = {"related": NONE, "related_weights": 0, "traits": 0}

    related: Ints  # (groups, k) co-listened groups
    related_weights: Floats  # (groups, k, 2) regression weight and cosine
    traits: Floats  # (groups, 3) listeners, and the logarithms of listeners and of songs

    def learn(self, training: Training) -> None:
        super().learn(training)
        groups = self.matrix(np.arange(len(self.of_song), dtype=np.int32))
        listening = weighted(training.rows @ groups, training.rng)
        settings = SETTINGS.colistening
        self.related, self.related_weights = neighbours(
            listening, settings.group_neighbours, settings.group_ridge
        )
        audience = np.bincount((training.log.plays @ groups).indices, minlength=len(self.ids))
        traits = audience, np.log1p(audience), np.log1p(np.diff(self.starts))
        self.traits = np.column_stack(traits).astype(np.float32)

    def update(self, rows: Ints, changed: Catalogue) -> None:
        super().update(rows, changed)
        groups = self.pairs(rows)[1]
        self.traits[groups, 2] = np.log1p(self.starts[groups + 1] - self.starts[groups])

    def reach(self, taste: Taste, marks: Ints) -> Reach | None:
        if not len(self.ids):
            return None
        return Reach(
            *_reach(self.of_song, self.related, self.related_weights, taste.songs, taste.weights, marks)
        )

    def fill(self, taste: Taste, reach: Reach, songs: Ints, marks: Ints, out: Floats) -> None:
        audience, length = self.peers.songs.audience, len(taste.songs)
        _fill(
            self.of_song,
            self.starts,
            self.traits,
            audience,
            reach.rows,
            reach.table,
            length,
            songs,
            marks,
            out,
        )

    def sources(self, taste: Taste, reach: Reach, songs: Ints, wanted: Floats, marks: Ints) -> Ints:
        return heaviest_in_group(self.of_song, taste.songs, taste.weights, songs, marks)


class Artists(Groups):
    name, width, share = "artists", SETTINGS.content.artists_per_song, 0.45
    columns = _named("artist", songs=1.5, regression=1.0)
    reason, reason_columns = "same_artist", ("artist_songs", "artist_share", "artist_known")
    taste_columns = ("artist_regression", "artist_cosine")

    def links(self, catalogue: Catalogue) -> Links:
        return catalogue.artists


class Albums(Groups):
    name, width, share = "albums", 1, 0.1
    columns = _named("album", songs=0.5, regression=0.3)
    reason, reason_columns = "same_album", ("album_songs", "album_share", "album_known")
    taste_columns = ("album_regression", "album_cosine")

    def links(self, catalogue: Catalogue) -> Links:
        return catalogue.albums


@kernel
def _reach(
    of_song: Ints, related: Ints, strengths: Floats, songs: Ints, weights: Floats, marks: Ints
) -> tuple[Ints, Floats, Floats]:
    own = 0
    for song in songs:
        for column in range(of_song.shape[1]):
            own += of_song[song, column] != NONE
    rows = np.zeros(own * (related.shape[1] + 1) + 2, np.int32)
    table, used = np.zeros((len(rows), 4), np.float32), np.int64(1)
    for place, song in enumerate(songs):
        for column in range(of_song.shape[1]):
            if of_song[song, column] != NONE:
                slot, used = slot_of(of_song[song, column], marks, rows, used)
                table[slot, _OWN_WEIGHT] += weights[place]
                table[slot, _OWN_SONGS] += 1
    fetch_rows(related, rows[:used])
    fetch_rows(strengths, rows[:used])
    for own in range(1, used):
        group, weight = np.uint32(rows[own]), np.sqrt(table[own, _OWN_WEIGHT])
        for edge in range(related.shape[1]):
            if related[group, edge] == NONE:
                break
            slot, used = slot_of(related[group, edge], marks, rows, used)
            table[slot, _REGRESSION] += weight * strengths[group, edge, 0]
            table[slot, _COSINE] += weight * strengths[group, edge, 1]
    unmark(rows[:used], marks)
    closeness = np.zeros(used, np.float32)
    for slot in range(used):
        closeness[slot] = table[slot, _OWN_WEIGHT] + table[slot, _REGRESSION]
    return rows[:used], closeness, table


@kernel
def _fill(
    of_song: Ints,
    starts: Ints,
    traits: Floats,
    audience: Floats,
    rows: Ints,
    table: Floats,
    history_length: int,
    songs: Ints,
    marks: Ints,
    out: Floats,
) -> None:
    """A song by several artists takes the highest value of each column."""
    length = np.float32(max(history_length, 1))
    damping = np.float32(1) / np.sqrt(length)
    mark(rows, marks)
    for place, song in enumerate(songs):
        for credit in range(of_song.shape[1]):
            group = of_song[song, credit]
            if group == NONE:
                break
            slot = np.uint32(marks[group])
            values = (
                np.sqrt(np.sqrt(table[slot, _OWN_WEIGHT])),
                np.sqrt(table[slot, _OWN_WEIGHT] / length),
                table[slot, _OWN_SONGS] / np.float32(starts[group + 1] - starts[group] + 1),
                np.sqrt(table[slot, _REGRESSION] * damping),
                np.sqrt(table[slot, _COSINE] * damping),
                traits[group, 1],
                traits[group, 2],
                np.sqrt(min(audience[song] / (traits[group, 0] + np.float32(1)), np.float32(1))),
                np.float32(1),
            )
            for column in range(len(values)):
                out[column, place] = max(out[column, place], values[column])
    unmark(rows, marks)
