"""Reading songs from the database as arrays: all of them for a rebuild, or those changed since one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from app.analysis.service import is_playable
from app.db.dialect import among
from app.db.tables import Record, songs
from app.engine.inputs import Floats, Ints, Mask, Vectors
from app.recommendations.identities import Digests, artist_digests, digest, digests
from app.songs.service import is_listed
from app.songs.vectors import Keys, list_spaces, read_vectors

SONGS_PER_READ = 10_000
COLUMNS = ("key", "id", "artist", "title", "album", "tags", "released", "mbid", "recording", "audio")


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
    wanted = np.array(keys, np.int64)
    order = np.argsort(wanted)
    spaces = list_spaces(db)
    facts = Facts(wanted, *(np.zeros(len(keys), kind) for kind in "??qqqid"))
    cards, tags, tagged = [b"{}"] * len(keys), list[int](), list[int]()
    embeddings: dict[str, list[tuple[Ints, Floats]]] = {space_id(space): [] for space in spaces if space.dims}
    genres = np.zeros((len(keys), len(labels)), np.float32)

    for page, page_keys in _pages(order, wanted):

        def places(found: Any, page: Any = page) -> Ints:
            return np.asarray(page[np.searchsorted(wanted[page], found)], np.int32)

        top_genres: dict[int, str] = {}
        for space in reversed(spaces):
            if space.dims:
                found, values = read_vectors(db, space, "embedding", page_keys)
                embeddings[space_id(space)].append((places(found), values))
            if space.labels:
                found, values = read_vectors(db, space, "genres", page_keys)
                top_genres.update(
                    zip(found.tolist(), (space.labels[i] for i in values.argmax(1)), strict=True)
                )
                if space.labels == list(labels):
                    genres[places(found)] = values
        query = select(*songs.c[COLUMNS], is_listed, songs.c.played, songs.c.added_at)
        rows = db.execute(query.where(among(db, songs.c.key, page_keys))).all()
        if not rows:
            continue
        found, ids, artists, titles, albums, own_tags, released, mbids, names, audio, *flags = zip(
            *rows, strict=True
        )
        at = places(found)
        facts.listed[at], facts.played[at], facts.added[at] = flags
        facts.artists[at] = artist_digests(list(artists))
        facts.recordings[at], facts.mbids[at] = digests(names), digests(mbids)
        facts.released[at] = [date.fromisoformat(day).toordinal() if day else 0 for day in released]
        for index, place in enumerate(at.tolist()):
            genre = top_genres.get(found[index])
            card = {
                "id": ids[index],
                "artist": artists[index],
                "title": titles[index],
                "album": albums[index],
            }
            # A copy, since orjson's own buffers are many times the size of a card.
            cards[place] = bytes(
                memoryview(orjson.dumps(card | {"genre": genre, "has_audio": is_playable(audio[index])}))
            )
            for tag in (*(own_tags[index] or ()), *([genre_tag(genre)] if genre else ())):
                tags.append(digest(tag))
                tagged.append(place)

    return Songs(
        facts,
        cards,
        np.array(tags, np.int64),
        np.array(tagged, np.int32),
        {name: _joined(parts) for name, parts in embeddings.items() if parts},
        genres if labels else None,
    )


def _pages(order: NDArray[np.intp], keys: Keys) -> Iterator[tuple[NDArray[np.intp], list[int]]]:
    for start in range(0, len(order), SONGS_PER_READ):
        page = order[start : start + SONGS_PER_READ]
        yield page, keys[page].tolist()


def _joined(parts: list[tuple[Ints, Floats]]) -> Vectors:
    """In the songs' order, so that the result does not depend on their keys."""
    places, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.argsort(places)
    return Vectors(places[order], values[order])
