"""What a server knows of each row of a snapshot beside its ranking: key, description and filter fields."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from segue.engine.arrays import map_arrays, padded, save_arrays
from segue.engine.inputs import NO_SONGS, NONE, Ints, Links, Mask
from segue.library.songs.vectors import Keys
from segue.recommend.lists.catalogue import Digests, Facts, Songs
from segue.recommend.lists.song_keys import SongKeys


class Index(NamedTuple):
    rows: Ints  # by song key; NONE for a deleted song, and in the last entry, which stands for all beyond

    labels: Digests  # in order
    labelled: Ints  # the row that has each
    credits: Digests  # artists' ids
    credited: Ints  # the row that credits each
    cards: NDArray[np.uint8]  # JSON objects, end to end
    card_starts: NDArray[np.int64]


def _no_links() -> Links:
    return Links(NO_SONGS, np.empty(0, np.int64))


@dataclass
class Listing:
    facts: Facts
    index: Index
    size: int  # rows in use; the rest are spare
    new_cards: dict[int, bytes] = field(default_factory=dict)
    # The labels and credits of rows that have changed. The index's own entries for them no longer count.
    new_labels: Links = field(default_factory=_no_links)
    new_credits: Links = field(default_factory=_no_links)
    changed: Ints = field(default_factory=NO_SONGS.copy)
    # No song's dates of availability begin or end before this.
    steady_until: float = 0

    @classmethod
    def of(cls, songs: Songs) -> "Listing":
        keys = songs.facts.keys
        rows = np.full(keys.max(initial=0) + 2, NONE, np.int32)
        rows[keys] = np.arange(len(keys))
        starts = np.cumsum([0, *map(len, songs.cards)], dtype=np.int64)
        cards = np.frombuffer(b"".join(songs.cards), np.uint8)
        labels, credits, order = songs.labels, songs.credits, np.argsort(songs.labels.ids, kind="stable")
        index = Index(rows, labels.ids[order], labels.songs[order], credits.ids, credits.songs, cards, starts)
        return cls(songs.facts, index, len(keys))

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

    def marked(self, songs: SongKeys) -> Mask:
        mask, rows = np.zeros(len(self.facts.keys), np.bool_), self.rows_of(songs.keys)
        mask[rows[rows != NONE]] = True
        return mask

    def cards(self, rows: list[int]) -> list[dict[str, Any]]:
        text, starts, new = self.index.cards.data, self.index.card_starts.data, self.new_cards
        pieces = [new.get(row) or text[starts[row] : starts[row + 1]] for row in rows]
        cards: list[dict[str, Any]] = orjson.loads(b"[%b]" % b",".join(pieces))
        return cards

    def labelled(self, labels: Iterable[int]) -> Mask:
        """The rows that have any of these labels."""
        mask, wanted = np.zeros(len(self.facts.keys), np.bool_), np.fromiter(labels, np.int64)
        starts, ends = (np.searchsorted(self.index.labels, wanted, side) for side in ("left", "right"))
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            mask[self.index.labelled[start:end]] = True
        if len(self.changed):
            mask[self.changed] = False
            mask[self.new_labels.songs[np.isin(self.new_labels.ids, wanted)]] = True
        return mask

    def artists_of(self, rows: Ints) -> Digests:
        """The ids of all who are credited on these rows."""
        mask = np.zeros(len(self.facts.keys), np.bool_)
        mask[rows] = True
        newer = self.new_credits.ids[mask[self.new_credits.songs]]
        mask[self.changed] = False
        return np.union1d(newer, self.index.credits[mask[self.index.credited]])

    def follow_dates(self, available: Mask, now: float) -> None:
        """Bring the songs that have dates of availability into line with the clock."""
        rows = np.flatnonzero((self.facts.opens > 0) | (self.facts.closes > 0))
        rows = rows[self.rows_of(self.facts.keys[rows]) != NONE]
        opens, closes = self.facts.opens[rows], self.facts.closes[rows]
        available[rows] = self.facts.listed[rows] & (opens <= now) & ((closes == 0) | (now < closes))
        self.steady_until = min(times[times > now].min(initial=np.inf) for times in (opens, closes))

    def place(self, keys: Keys) -> Ints:
        """These songs' rows, with the next spare ones given to those that have none."""
        if keys.max() + 1 >= len(self.index.rows):
            self.index = self.index._replace(
                rows=padded(self.index.rows, keys.max() + 2 - len(self.index.rows) + keys.max() // 50, NONE)
            )
        new = keys[self.index.rows[keys] == NONE]
        self.index.rows[new] = self.size + np.arange(len(new))
        self.size += len(new)
        return self.index.rows[keys]

    def make_room(self, rows: int) -> None:
        if rows > len(self.facts.keys):
            self.facts = Facts(*(padded(column, rows - len(column)) for column in self.facts))

    def update(self, rows: Ints, songs: Songs) -> None:
        for name in Facts._fields:
            getattr(self.facts, name)[rows] = getattr(songs.facts, name)
        self.new_cards.update(zip(rows.tolist(), songs.cards, strict=True))

        self.new_labels = _with_newer(self.new_labels, rows, songs.labels)
        self.new_credits = _with_newer(self.new_credits, rows, songs.credits)
        self.changed = np.append(self.changed[~np.isin(self.changed, rows)], rows)
        if songs.facts.opens.any() or songs.facts.closes.any():
            self.steady_until = 0


def _with_newer(links: Links, rows: Ints, newer: Links) -> Links:
    kept = ~np.isin(links.songs, rows)
    return Links(np.append(links.songs[kept], rows[newer.songs]), np.append(links.ids[kept], newer.ids))
