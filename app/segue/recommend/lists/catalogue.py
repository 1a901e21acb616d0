"""Reading songs from the database as arrays: all of them for a rebuild, or those changed since one."""

from array import array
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

from segue.core.song_fields import SOUND_KINDS
from segue.db.dialect import among
from segue.db.tables import Record, songs
from segue.engine.inputs import Floats, Ints, Links, Mask, Vectors
from segue.library.songs.artists import public_id, read_credits
from segue.library.songs.audio import is_playable
from segue.library.songs.matching import digest, label_key
from segue.library.songs.movements import movement_of
from segue.library.songs.service import is_listable, opens_at
from segue.library.songs.showing import given_or_heard, shown_genre
from segue.library.songs.vectors import Keys, list_spaces, read_vectors
from segue.recommend.lists import labels as label

Digests = NDArray[np.int64]
Times = NDArray[np.float64]

SONGS_PER_READ = 10_000
SHOWN = ("id", "artist", "title", "album")
READ = "key tags genre_tags released recording album_id audio played added_at available_until duration_s"
RANKED_BY = ("album_id", "tags", "genre_tags", "released", "recording")
AUDIBLE = ("bpm", "energy", "moods", "kind", "heard")
COLUMNS = (*songs.c[*SHOWN, *READ.split(), *AUDIBLE], is_listable.label("listed"), opens_at.label("opens"))


class Facts(NamedTuple):
    """One entry a song. Unknown is 0, but -1 for `energy`."""

    keys: Keys
    listed: Mask  # whatever its dates
    played: Mask
    described: Digests  # of all that the ranking reads of it
    recordings: Digests
    works: Digests  # the classical work that it is a movement of
    released: Ints  # the date's ordinal
    added: Times
    opens: Times
    closes: Times
    duration_s: Floats
    bpm: Floats
    energy: Floats
    kinds: NDArray[np.int8]  # places in SOUND_KINDS


_DTYPES = "int64 bool bool int64 int64 int64 int32 float64 float64 float64 float32 float32 float32 int8"


@dataclass
class Songs:
    """Some songs, each known by its place among them."""

    facts: Facts
    cards: list[bytes]  # what a list shows of each song, as JSON
    labels: Links  # for filters
    credits: Links  # each song's main artist first
    albums: Links
    descriptions: Links  # its own tags and genres
    description_names: dict[int, str]
    spaces: dict[str, Vectors]
    genres: Floats | None


def space_id(space: Record) -> str:
    """Embeddings that were removed and imported anew are another space, though the name is the same."""
    return f"{space.name}@{space.created_at}"


def read_songs(db: Connection, keys: Sequence[int], labels: Sequence[str]) -> Songs:
    """The songs with these keys, in this order. Genres are those over exactly these labels."""
    reader = _Reader(db, keys, labels)
    for page in sliced(sorted(keys), SONGS_PER_READ):
        reader.read_rows(page, reader.read_vectors(page))
    reader.facts.described[:] ^= reader.vector_sums
    return Songs(
        reader.facts,
        reader.cards,
        _links(reader.song_labels),
        _links(reader.credits),
        _links(reader.albums),
        _links(reader.descriptions),
        reader.description_names,
        {name: _joined(parts) for name, parts in reader.embeddings.items()},
        reader.genres if labels else None,
    )


class _Reader:
    def __init__(self, db: Connection, keys: Sequence[int], labels: Sequence[str]) -> None:
        self.db, self.labels, self.spaces = db, list(labels), list_spaces(db)
        self.facts = Facts._make(np.zeros(len(keys), dtype) for dtype in _DTYPES.split())
        self.facts.keys[:] = keys
        self.order = np.argsort(self.facts.keys).astype(np.int32)
        self.ascending = self.facts.keys[self.order]
        self.cards, self.description_names = [b"{}"] * len(keys), dict[int, str]()
        # Each is a place and an id, then the next place and id.
        self.song_labels, self.credits, self.albums, self.descriptions = (array("q") for _ in range(4))
        self.embeddings: dict[str, list[Vectors]] = defaultdict(list)
        self.vector_sums = np.zeros(len(keys), np.int64)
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
                self.vector_sums[self.places(found)] += _checksums(values, space)
            if labels := space.labels:
                found, values = read_vectors(self.db, space, "genres", page)
                top_genres.update(zip(found.tolist(), [labels[top] for top in values.argmax(1)], strict=True))
                self.vector_sums[self.places(found)] += _checksums(values, space)
                if labels == self.labels:
                    self.genres[self.places(found)] = values
        return top_genres

    def read_rows(self, page: list[int], top_genres: dict[int, str]) -> None:
        result = self.db.execute(select(*COLUMNS).where(among(self.db, songs.c.key, page)))
        names = list(result.keys())
        rows = [dict(zip(names, row, strict=True)) for row in result.all()]
        if not rows:
            return
        places, credits = self.places([song["key"] for song in rows]), read_credits(self.db, page)
        facts = zip(*(_facts_of(song, credits[song["key"]]) for song in rows), strict=True)
        for name, values in zip(Facts._fields, facts, strict=True):
            getattr(self.facts, name)[places] = values
        for place, song in zip(places.tolist(), rows, strict=True):
            guess = top_genres.get(song["key"])
            card = {name: song[name] for name in SHOWN}
            card |= {"genre": shown_genre(song, guess), "has_audio": is_playable(song["audio"])}
            card["artist_ids"] = list(map(public_id, credits[song["key"]]))
            card |= {
                "album_id": song["album_id"] and public_id(song["album_id"]),
                "recording": song["recording"],
            }
            # A copy, since orjson's own buffers are many times the size of a card.
            self.cards[place] = bytes(memoryview(orjson.dumps(card)))
            self._link(place, song, list(credits[song["key"]]), guess)

    def _link(self, place: int, song: dict[str, Any], artists: list[int], guess: str | None) -> None:
        tags, genres = song["tags"] or (), song["genre_tags"] or ()
        album = [song["album_id"]] if song["album_id"] else []
        described = {digest(label_key(name)): name for name in (*tags, *genres)}
        labels = [*artists, *album, *map(label.tag, tags), *map(label.genre, genres)]
        labels += map(label.mood, given_or_heard(song, "moods") or ())
        labels += [label.genre(guess)] if guess else ()
        labels += [label.album(song["album"])] if album else ()
        self.description_names |= described
        links = (
            (self.song_labels, labels),
            (self.credits, artists),
            (self.albums, album),
            (self.descriptions, described),
        )
        for pairs, ids in links:
            for number in ids:
                pairs.extend((place, number))


def _facts_of(song: dict[str, Any], artists: dict[int, str]) -> tuple[Any, ...]:
    movement, energy = movement_of(song["title"]), given_or_heard(song, "energy")
    return (
        song["key"],
        song["listed"],
        song["played"],
        digest(repr((list(artists), *(song[name] for name in RANKED_BY)))),
        int(song["recording"][:14], 16) if song["recording"] else 0,
        digest(movement.work) if movement else 0,
        date.fromisoformat(song["released"]).toordinal() if song["released"] else 0,
        song["added_at"],
        song["opens"] or 0,
        song["available_until"] or 0,
        song["duration_s"] or 0,
        given_or_heard(song, "bpm") or 0,
        -1 if energy is None else energy,
        SOUND_KINDS.index(given_or_heard(song, "kind") or "music"),
    )


def _checksums(vectors: Floats, space: Record) -> Digests:
    weights = np.random.default_rng(digest(space_id(space))).integers(2**62, size=vectors.shape[1]) | 1
    return np.asarray(vectors.view(np.int32) @ weights)


def _links(pairs: "array[int]") -> Links:
    places, ids = np.frombuffer(pairs, np.int64).reshape(-1, 2).T
    return Links(places.astype(np.int32), ids.copy())


def _joined(parts: list[Vectors]) -> Vectors:
    """In the songs' order, so that the result does not depend on their keys."""
    places, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.argsort(places)
    return Vectors(places[order], values[order])
