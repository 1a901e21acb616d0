"""Artists and albums as replies show them. One exists while a song that the caller can see names it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, Select, func, select

from segue.core.errors import NotFound
from segue.db.dialect import among
from segue.db.tables import Record, credits, songs
from segue.http.fields import example
from segue.library.songs.artists import artist_meant, is_credit, public_id, read_aliases, read_public_id
from segue.library.songs.matching import fold, search_words, searchable
from segue.library.songs.service import is_visible


class Artist(BaseModel):
    model_config = example({"id": "5d0c1f3a9be247", "name": "Scott Joplin", "songs": 44})

    id: str
    name: str
    songs: int


class Album(Artist):
    model_config = example(
        {
            "id": "a41b07c25e9d63",
            "name": "Piano Rags",
            "artist": "Scott Joplin",
            "released": "1970-11-01",
            "songs": 8,
        }
    )

    artist: str | None
    released: date | None


Named = TypeVar("Named", bound=Artist)


@dataclass(frozen=True)
class Directory(Generic[Named]):
    """All the artists, or all the albums."""

    noun: str
    id: ColumnElement[int]
    # The id, the name and a count of songs for each spelling, with what else `reply` needs.
    spellings: Select[*tuple[Any, ...]]
    reply: Callable[..., Named]
    # Where a song's reply names them.
    field: Literal["artist_ids", "album_id"]

    def read(
        self, db: Connection, user_key: int | None, *conditions: ColumnElement[bool]
    ) -> dict[int, Named]:
        """Each under the spelling that most of its songs have."""
        found: dict[int, list[Record]] = defaultdict(list)
        for row in db.execute(self.spellings.where(~songs.c.deleted, is_visible(user_key), *conditions)):
            found[row.id].append(row)
        replies = {}
        for number, rows in found.items():
            usual = {name: _most_usual(rows, name) for name in rows[0]._fields}
            totals = {"id": public_id(number), "songs": sum(row.songs for row in rows)}
            replies[number] = self.reply(**usual | totals)
        return replies

    def by_ids(self, db: Connection, user_key: int | None, ids: Iterable[int]) -> dict[int, Named]:
        return self.read(db, user_key, among(db, self.id, list(ids)))

    def get(self, db: Connection, user_key: int | None, number: int | None, given: str) -> Named:
        if number is None or not (found := self.by_ids(db, user_key, [number])):
            raise NotFound(f"There is no {self.noun} {given!r}. GET /{self.noun}s?q= searches.")
        return found[number]

    def search(
        self, db: Connection, user_key: int | None, query: str, *conditions: ColumnElement[bool]
    ) -> list[Named]:
        """Those whose names hold all the words, in the order of the alphabet."""
        words = search_words(query)
        likely = (songs.c.search.contains(word, autoescape=True) for word in words)
        if words or conditions:
            # Found by some of their songs, but counted by all.
            some = self.spellings.with_only_columns(self.id, maintain_column_froms=True).group_by(None)
            conditions = (self.id.in_(some.where(*likely, *conditions).correlate(None)),)
        found = self.read(db, user_key, *conditions).values()
        named = [
            each
            for each in found
            if all(word in searchable(each.name, getattr(each, "artist", None)) for word in words)
        ]
        return sorted(named, key=lambda each: (fold(each.name), each.id))


def _most_usual(rows: list[Record], name: str) -> Any:
    songs_with: Counter[Any] = Counter()
    for row in rows:
        songs_with[getattr(row, name)] += row.songs
    return min(filter(None, songs_with), key=lambda value: (-songs_with[value], value), default=None)


_count = func.count().label("songs")
_album_artist = func.coalesce(songs.c.album_artist, songs.c.artist).label("artist")
ARTISTS = Directory(
    "artist",
    credits.c.artist_id,
    select(credits.c.artist_id.label("id"), credits.c.name, _count)
    .join_from(credits, songs, songs.c.key == credits.c.song_key)
    .where(is_credit)
    .group_by(credits.c.artist_id, credits.c.name),
    Artist,
    "artist_ids",
)
ALBUMS = Directory(
    "album",
    songs.c.album_id,
    select(
        songs.c.album_id.label("id"),
        songs.c.album.label("name"),
        _album_artist,
        _count,
        func.max(songs.c.released).label("released"),
    )
    .where(songs.c.album_id.is_not(None))
    .group_by(songs.c.album_id, songs.c.album, _album_artist),
    Album,
    "album_id",
)


def get_artist(db: Connection, user_key: int | None, artist: str) -> Artist:
    """By id or by name."""
    return ARTISTS.get(db, user_key, artist_meant(artist, read_aliases(db)), artist)


def get_album(db: Connection, user_key: int | None, album: str) -> Album:
    return ALBUMS.get(db, user_key, read_public_id(album), album)
