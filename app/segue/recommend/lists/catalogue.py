"""Reading songs from the database as arrays: all of them for a rebuild, or those changed since one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import orjson
from more_itertools import sliced
from numpy.typing import ArrayLike, NDArray
from sqlalchemy import Connection, select

from segue.db.dialect import among
from segue.db.tables import Record, songs
from segue.engine.inputs import Floats, Ints, Mask, Vectors
from segue.library.songs.audio import is_playable
from segue.library.songs.service import is_listable
from segue.library.songs.vectors import Keys, list_spaces, read_vectors
from segue.recommend.lists.identities import Digests, artist_digests, digest, digests

SONGS_PER_READ = 10_000
SHOWN = ("id", "artist", "title", "album")
COLUMNS = ("key", *SHOWN, "tags", "released", "mbid", "recording", "audio", "played", "added_at")


class Facts(NamedTuple):
    """One entry a song."""

    keys: Keys
    listed: Mask
    played: Mask
    artists: Digests
    recordings: Digests
    mbids: Digests
    released: Ints  # the date's ordinal, or 0
    added: NDArray[np.float64]


@dataclass
class Songs:
    facts: Facts
    cards: list[bytes]  # what a list shows of each song, as JSON
    tags: Digests  # every tag of every song; its genre is one more
    tagged: Ints  # the song that each of those is on
    spaces: dict[str, Vectors]
    genres: Floats | None


def genre_tag(label: str) -> str:
    """No tag of the user's can hold a control character, so none can pass for this."""
    return f"\x00{label}"


def space_id(space: Record) -> str:
    """Embeddings that were removed and imported anew are another space, though the name is the same."""
    return f"{space.name}@{space.created_at}"


def read_songs(db: Connection, keys: Sequence[int], labels: Sequence[str]) -> Songs:
    """The songs with these keys, in this order. Genres are those over exactly these labels."""
    reader = _Reader(db, keys, labels)
    for page in sliced(sorted(keys), SONGS_PER_READ):
        reader.read_rows(page, reader.read_vectors(page))
    return Songs(
        reader.facts,
        reader.cards,
        np.array(reader.tags, np.int64),
        np.array(reader.tagged, np.int32),
        {name: _joined(parts) for name, parts in reader.embeddings.items()},
        reader.genres if labels else None,
    )


class _Reader:
    def __init__(self, db: Connection, keys: Sequence[int], labels: Sequence[str]) -> None:
        self.db, self.labels, self.spaces = db, list(labels), list_spaces(db)
        kinds = np.bool_, np.bool_, np.int64, np.int64, np.int64, np.int32, np.float64
        blanks: list[Any] = [np.zeros(len(keys), kind) for kind in kinds]
        self.facts = Facts(np.array(keys, np.int64), *blanks)
        self.order = np.argsort(self.facts.keys).astype(np.int32)
        self.ascending = self.facts.keys[self.order]
        self.cards, self.tags, self.tagged = [b"{}"] * len(keys), list[int](), list[int]()
        self.embeddings: dict[str, list[Vectors]] = defaultdict(list)
        self.genres = np.zeros((len(keys), len(labels)), np.float32)

    def places(self, keys: ArrayLike) -> Ints:
        return self.order.take(np.searchsorted(self.ascending, np.asarray(keys)))

    def read_vectors(self, page: list[int]) -> dict[int, str]:
        """Return each song's top genre, by key. The most trusted space comes last, and so has the say."""
        top_genres: dict[int, str] = {}
        for space in reversed(self.spaces):
            if space.dims:
                found, values = read_vectors(self.db, space, "embedding", page)
                self.embeddings[space_id(space)].append(Vectors(self.places(found), values))
            if labels := space.labels:
                found, values = read_vectors(self.db, space, "genres", page)
                top_genres.update(zip(found.tolist(), [labels[top] for top in values.argmax(1)], strict=True))
                if labels == self.labels:
                    self.genres[self.places(found)] = values
        return top_genres

    def read_rows(self, page: list[int], top_genres: dict[int, str]) -> None:
        query = select(*songs.c[COLUMNS], is_listable.label("listed")).where(
            among(self.db, songs.c.key, page)
        )
        result = self.db.execute(query)
        column = dict(zip(result.keys(), zip(*result.all(), strict=True), strict=False))
        if not column:
            return
        at, facts = self.places(column["key"]), self.facts
        facts.listed[at], facts.played[at] = column["listed"], column["played"]
        facts.added[at] = column["added_at"]
        facts.artists[at] = artist_digests(column["artist"])
        facts.recordings[at], facts.mbids[at] = digests(column["recording"]), 0
        facts.released[at] = [date.fromisoformat(day).toordinal() if day else 0 for day in column["released"]]
        for index, place in enumerate(at.tolist()):
            genre = top_genres.get(column["key"][index])
            card = {name: column[name][index] for name in SHOWN}
            card |= {"genre": genre, "has_audio": is_playable(column["audio"][index])}
            # A copy, since orjson's own buffers are many times the size of a card.
            self.cards[place] = bytes(memoryview(orjson.dumps(card)))
            for tag in (*(column["tags"][index] or ()), *([genre_tag(genre)] if genre else ())):
                self.tags.append(digest(tag))
                self.tagged.append(place)


def _joined(parts: list[Vectors]) -> Vectors:
    """In the songs' order, so that the result does not depend on their keys."""
    places, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.argsort(places)
    return Vectors(places[order], values[order])
