"""What a server knows of each row of a snapshot beside its ranking: key, description and filter fields."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from segue.engine.arrays import map_arrays, padded, save_arrays
from segue.engine.inputs import NONE, Ints, Mask
from segue.library.songs.vectors import Keys
from segue.recommend.lists.catalogue import Facts, Songs
from segue.recommend.lists.identities import Digests, digest


class Index(NamedTuple):
    rows: Ints  # by song key; NONE for a deleted song, and in the last entry, which stands for all beyond
    artists: Digests  # by artist code
    tags: Digests
    tagged: Ints
    cards: NDArray[np.uint8]  # JSON objects, end to end
    card_starts: NDArray[np.int64]


@dataclass
class Listing:
    facts: Facts
    index: Index
    size: int  # rows in use; the rest are spare
    new_cards: dict[int, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, songs: Songs, artists: Digests) -> "Listing":
        keys = songs.facts.keys
        rows = np.full(keys.max(initial=0) + 2, NONE, np.int32)
        rows[keys] = np.arange(len(keys))
        starts = np.cumsum([0, *map(len, songs.cards)], dtype=np.int64)
        cards = np.frombuffer(b"".join(songs.cards), np.uint8)
        return cls(songs.facts, Index(rows, artists, songs.tags, songs.tagged, cards, starts), len(keys))

    def save(self, folder: Path) -> None:
        save_arrays(folder, "facts", self.facts)
        save_arrays(folder, "index", self.index)

    @classmethod
    def load(cls, folder: Path) -> "Listing":
        index = map_arrays(folder, "index", Index)
        return cls(map_arrays(folder, "facts", Facts), index, len(index.card_starts) - 1)

    def rows_of(self, keys: Keys) -> Ints:
        """NONE for a song that is not here."""
        return self.index.rows.take(keys, mode="clip")

    def known_rows(self, keys: Any) -> Ints:
        rows = self.rows_of(np.fromiter(keys, np.int64))
        return np.unique(rows[rows != NONE])

    def cards(self, rows: list[int]) -> list[dict[str, Any]]:
        text, starts, new = self.index.cards.data, self.index.card_starts.data, self.new_cards
        pieces = [new.get(row) or text[starts[row] : starts[row + 1]] for row in rows]
        cards: list[dict[str, Any]] = orjson.loads(b"[%b]" % b",".join(pieces))
        return cards

    def tagged(self, tag: str) -> Mask:
        mask = np.zeros(len(self.facts.keys), np.bool_)
        mask[self.index.tagged[self.index.tags == digest(tag)]] = True
        return mask

    def place(self, keys: Keys) -> Ints:
        """These songs' rows, with the next spare ones given to those that have none."""
        if keys.max() + 1 >= len(self.index.rows):
            self.index = self.index._replace(rows=padded(self.index.rows, keys.max() + 1, NONE))
        new = keys[self.index.rows[keys] == NONE]
        self.index.rows[new] = self.size + np.arange(len(new))
        self.size += len(new)
        return self.index.rows[keys]

    def make_room(self, rows: int) -> None:
        if rows > len(self.facts.keys):
            self.facts = Facts(*(padded(column, rows - len(column)) for column in self.facts))

    def update(self, rows: Ints, songs: Songs, artists: Digests) -> None:
        for name in Facts._fields:
            getattr(self.facts, name)[rows] = getattr(songs.facts, name)
        self.new_cards.update(zip(rows.tolist(), songs.cards, strict=True))
        kept = ~np.isin(self.index.tagged, rows)
        self.index = self.index._replace(
            artists=artists,
            tags=np.append(self.index.tags[kept], songs.tags),
            tagged=np.append(self.index.tagged[kept], rows[songs.tagged]),
        )
