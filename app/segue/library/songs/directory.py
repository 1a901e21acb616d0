"""Artists and albums as replies show them. One exists while a song that the caller can see names it."""

import threading
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from more_itertools import chunked
from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, Select, bindparam, func, select

from segue.core.errors import Invalid, NotFound
from segue.db.dialect import among_given
from segue.db.driver import Prepared
from segue.db.tables import credits, songs, state
from segue.http.fields import example
from segue.http.paging import Page, PageRequest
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
Spelling = dict[str, Any]
_FEWEST_READ = 50


class _Entry(NamedTuple):
    name: str
    id: int
    words: str  # of every spelling


@dataclass
class Directory(Generic[Named]):
    """All the artists, or all the albums."""

    noun: str
    id: ColumnElement[int]
    # The id, the name and a count of songs for each spelling, with what else `reply` needs.
    spellings: Select[*tuple[Any, ...]]
    reply: Callable[..., Named]
    # Where a song's reply names them.
    field: Literal["artist_ids", "album_id"]

    def __post_init__(self) -> None:
        def with_ids(db: Connection) -> Select[*tuple[Any, ...]]:
            return self.spellings.where(~songs.c.deleted, among_given(db, self.id))

        self._of_any = Prepared(with_ids)
        self._of_visible = Prepared(lambda db: with_ids(db).where(is_visible(bindparam("viewer"))))
        self._columns = list(self.spellings.selected_columns.keys())
        # The alphabet, which a page could not otherwise be cut from without reading every song. It may have
        # some that are gone or hidden, and so only proposes.
        self._lock, self._revision = threading.Lock(), -1
        self._entries: dict[int, _Entry] = {}
        self._in_order: list[_Entry] = []

    def by_ids(self, db: Connection, user_key: int | None, ids: Iterable[int]) -> dict[int, Named]:
        """Each under the spelling that most of its songs have."""
        return {
            number: self.reply(**_most_usual(spellings) | {"id": public_id(number)})
            for number, spellings in self._spellings(db, user_key, ids).items()
        }

    def get(self, db: Connection, user_key: int | None, number: int | None, given: str) -> Named:
        if number is None or not (found := self.by_ids(db, user_key, [number])):
            raise NotFound(f"There is no {self.noun} {given!r}. GET /{self.noun}s?q= searches.")
        return found[number]

    def search(
        self,
        db: Connection,
        user_key: int | None,
        query: str,
        paging: PageRequest,
        *among: ColumnElement[bool],
    ) -> Page[Named]:
        """Those whose names hold all the words, in the order of the alphabet. With `among`, they are found
        by some of their songs, but counted by all. The cursor is the first id of the next page."""
        words, likely, found = search_words(query), self._alphabet(db), list[Named]()
        if paging.cursor is not None:
            if paging.cursor not in self._entries or not self.by_ids(db, user_key, [paging.cursor]):
                raise Invalid(f"cursor: That {self.noun} has gone. Start from the first page.")
            likely = likely[bisect_left(likely, self._entries[paging.cursor]) :]
        if among:
            wanted = self._ids_where(db, *among)
            likely = [entry for entry in likely if entry.id in wanted]
        for word in words:
            likely = [entry for entry in likely if word in entry.words]
        for ids in chunked((entry.id for entry in likely), max(paging.n + 1, _FEWEST_READ)):
            visible = filter(None, map(self.by_ids(db, user_key, ids).get, ids))
            found += (each for each in visible if all(word in _words(vars(each)) for word in words))
            if len(found) > paging.n:
                return Page(items=found[: paging.n], next_cursor=str(read_public_id(found[paging.n].id)))
        return Page(items=found)

    def _spellings(
        self, db: Connection, user_key: int | None, ids: Iterable[int]
    ) -> dict[int, list[Spelling]]:
        if user_key is None:
            rows = self._of_any(db, values=list(ids))
        else:
            rows = self._of_visible(db, values=list(ids), viewer=user_key)
        found = defaultdict(list)
        for row in rows:
            found[row[0]].append(dict(zip(self._columns, row, strict=True)))
        return found

    def _ids_where(self, db: Connection, *conditions: ColumnElement[bool]) -> Collection[int]:
        ids = self.spellings.with_only_columns(self.id, maintain_column_froms=True).group_by(None)
        return set(db.scalars(ids.where(*conditions)))

    def _alphabet(self, db: Connection) -> list[_Entry]:
        with self._lock:
            revision = db.execute(select(state.c.songs_revision)).scalar_one()
            if revision < self._revision:  # another database
                self._revision, self._entries, self._in_order = -1, {}, []
            if revision > self._revision:
                changed = self._spellings(db, None, self._ids_where(db, songs.c.revision > self._revision))
                entries = {
                    number: _Entry(fold(_most_usual(each)["name"]), number, " ".join(map(_words, each)))
                    for number, each in changed.items()
                }
                if not entries.items() <= self._entries.items():
                    self._entries |= entries
                    self._in_order = sorted(self._entries.values())
                self._revision = revision
            return self._in_order


def _words(named: Spelling) -> str:
    return searchable(named["name"], named.get("artist"))


def _most_usual(spellings: list[Spelling]) -> Spelling:
    if len(spellings) == 1:
        return spellings[0]
    usual = {}
    for name in spellings[0]:
        songs_with: Counter[Any] = Counter()
        for spelling in spellings:
            songs_with[spelling[name]] += spelling["songs"]
        usual[name] = min(
            ((-count, value) for value, count in songs_with.items() if value), default=(0, None)
        )[1]
    return usual | {"songs": sum(spelling["songs"] for spelling in spellings)}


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
