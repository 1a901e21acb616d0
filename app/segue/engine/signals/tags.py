"""Songs that are tagged as the listener's are."""

from typing import ClassVar

import numpy as np
from scipy import sparse

from segue.engine.inputs import NONE, Catalogue, Floats, Ints, Links
from segue.engine.kernels import kernel
from segue.engine.settings import SETTINGS
from segue.engine.signals.base import Taste
from segue.engine.signals.members import Membership
from segue.engine.signals.popularity import Popularity
from segue.engine.signals.slots import Reach, slot_of, unmark
from segue.engine.vectors import along, closest

_SETTINGS = SETTINGS.content
TASTE, DIRECTION, DIRECTION_IF_NEW, SHARE, COUNT = range(5)


class Tags(Membership):
    """Vectors are whitened, so their products are those of a ridge regression from tags to a history.

    They are centred too, so a song with no tags counts as an average one.
    """

    name, width, share = "tags", _SETTINGS.tags_per_song, 0.06
    columns: ClassVar = {
        "tag_taste": 2.0,  # the mean product with the history's songs
        "tag_direction": 0.0,  # the same, however little those songs agree
        "tag_direction_if_new": 0.0,
        "tag_share": 0.0,  # of the history, that has the song's tags
        "tag_count": 0.0,
    }
    reason, reason_columns = "same_tag", ("tag_taste", "tag_direction", "tag_direction_if_new", "tag_share")
    per_song: ClassVar = {"of_song": NONE, "vectors": 0}

    names: list[str]  # by code
    rarity: Floats  # by code, of the tags that the build knew; 0 for one that is not compared
    compared: Ints  # the codes of those that are
    projection: Floats  # (compared, dimensions)
    centre: Floats  # (dimensions,)
    vectors: Floats  # (songs, dimensions)

    def links(self, catalogue: Catalogue) -> Links:
        return catalogue.tags

    def describe(self, catalogue: Catalogue) -> None:
        super().describe(catalogue)
        self.names = [catalogue.tag_names.get(tag, "") for tag in self.ids.tolist()]
        rows = np.arange(catalogue.size, dtype=np.int32)
        counts = np.bincount(self.pairs(rows)[1], minlength=len(self.ids))
        commonest = np.argsort(-counts, kind="stable")[: _SETTINGS.tags_compared]
        self.compared = commonest[counts[commonest] > 1].astype(np.int32)
        self.rarity = np.zeros(len(self.ids), np.float32)
        self.rarity[self.compared] = np.log(catalogue.size / counts[self.compared])
        weighted = self._weighted(rows)
        values, axes = np.linalg.eigh((weighted.T @ weighted).toarray())
        kept = np.flatnonzero(values > 1e-3)[::-1][: _SETTINGS.tag_dimensions]
        tagged = np.count_nonzero(np.diff(weighted.indptr))
        self.projection = axes[:, kept] / np.sqrt(values[kept] + _SETTINGS.tag_ridge * tagged)
        self.projection *= np.sqrt(tagged / max(((weighted @ self.projection) ** 2).sum(), 1e-9))
        self.projection = self.projection.astype(np.float32)
        self.centre = np.asarray(weighted.sum(axis=0) @ self.projection / max(tagged, 1), np.float32)
        self.vectors = self._vectors(weighted)

    def update(self, rows: Ints, changed: Catalogue) -> None:
        super().update(rows, changed)
        self.names = self.names + [
            changed.tag_names.get(tag, "") for tag in self.ids[len(self.names) :].tolist()
        ]
        self.vectors[rows] = self._vectors(self._weighted(rows))

    def _vectors(self, weighted: sparse.csr_array) -> Floats:
        vectors = np.ascontiguousarray(weighted @ self.projection, np.float32)
        return np.subtract(vectors, self.centre, out=vectors, where=np.diff(weighted.indptr)[:, None] > 0)

    def _weighted(self, rows: Ints) -> sparse.csr_array:
        """Unit rows over the compared tags, in which a rare tag counts for more."""
        weighted = self.matrix(rows)[:, self.compared]
        weighted.data *= self.rarity[self.compared][weighted.indices]
        lengths = np.sqrt(weighted.power(2).sum(axis=1))
        weighted.data /= np.repeat(np.maximum(lengths, 1e-9), np.diff(weighted.indptr))
        return weighted

    def reach(self, taste: Taste, marks: Ints) -> Reach | None:
        if not self.vectors.shape[1]:
            return None
        return Reach(*_reach(self.of_song, self.rarity, taste.songs, taste.weights, marks))

    def fill(self, taste: Taste, reach: Reach, songs: Ints, marks: Ints, out: Floats) -> None:
        out[DIRECTION] = along(self.vectors, taste.songs, taste.weights, songs)
        total = taste.weights @ self.vectors[taste.songs]
        out[TASTE] = out[DIRECTION] * (np.sqrt(total @ total) / max(len(taste.songs), 1))
        _fill(self.of_song, self.peers.of(Popularity).newness, reach.rows, reach.table, songs, marks, out)

    def sources(self, taste: Taste, reach: Reach, songs: Ints, wanted: Floats, marks: Ints) -> Ints:
        sources = closest(self.vectors, taste.songs, songs, wanted, 0.0)
        own, theirs = self.of_song[songs][:, :, None], self.of_song[sources][:, None, :]
        return np.where(((own == theirs) & (own != NONE)).any(axis=(1, 2)), sources, NONE)

    def shared(self, song: int, other: int) -> str:
        """The rarest tag that two songs have in common."""
        tags: set[int] = set(self.of_song[song].tolist()).intersection(self.of_song[other].tolist()) - {NONE}
        return self.names[min(tags, key=lambda tag: (self.starts[tag + 1] - self.starts[tag], tag))]


@kernel
def _reach(
    of_song: Ints, rarity: Floats, songs: Ints, weights: Floats, marks: Ints
) -> tuple[Ints, Floats, Floats]:
    rows = np.zeros(len(songs) * of_song.shape[1] + 2, np.int32)
    closeness, table = np.zeros(len(rows), np.float32), np.zeros((len(rows), 1), np.float32)
    used = np.int64(1)
    for place, song in enumerate(songs):
        for column in range(of_song.shape[1]):
            tag = of_song[song, column]
            if NONE < tag < len(rarity):
                slot, used = slot_of(tag, marks, rows, used)
                closeness[slot] += weights[place] * rarity[tag]
                table[slot, 0] += weights[place] * rarity[tag] / len(songs)
    unmark(rows[:used], marks)
    return rows[:used], closeness[:used], table


@kernel
def _fill(
    of_song: Ints, newness: Floats, rows: Ints, table: Floats, songs: Ints, marks: Ints, out: Floats
) -> None:
    for slot in range(1, len(rows)):
        marks[rows[slot]] = slot
    for place, song in enumerate(songs):
        count, total = 0, 0.0
        while count < of_song.shape[1] and of_song[song, count] != NONE:
            total += table[marks[of_song[song, count]], 0]
            count += 1
        out[DIRECTION_IF_NEW, place] = out[DIRECTION, place] * newness[song]
        out[SHARE, place] = np.sqrt(total / np.sqrt(max(count, 1)))
        out[COUNT, place] = np.sqrt(count)
    unmark(rows, marks)
