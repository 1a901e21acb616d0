"""Songs' credits. An artist or an album is the songs that name it, and its id comes from its name."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, exists, select

from segue.db.dialect import among, rows_of
from segue.db.driver import Prepared
from segue.db.tables import aliases, credits, songs
from segue.db.upserts import upsert
from segue.library.songs.credits import Aliases, artist_id, credited_names, credits_of
from segue.library.songs.identity import Identity
from segue.library.songs.matching import album_key, digest
from segue.library.songs.service import touch_songs

Song = Mapping[str, Any]
is_credit = credits.c.name.is_not(None)


def public_id(number: int) -> str:
    return f"{number:014x}"


def read_public_id(text: str) -> int | None:
    return int(text, 16) if re.fullmatch("[0-9a-f]{14}", text) else None


def read_aliases(db: Connection) -> Aliases:
    return dict(_aliases(db))


_aliases = Prepared(lambda _: select(aliases))


def artist_meant(text: str, aliases: Aliases) -> int:
    """The id of an artist who is given by id or by name."""
    number = read_public_id(text) or artist_id(text)
    return artist_id(aliases[number]) if number in aliases else number


def is_by(db: Connection, artist: str) -> ColumnElement[bool]:
    """The songs that credit an artist who is given by id or by name."""
    credited = credits.c.artist_id == artist_meant(artist, read_aliases(db))
    return songs.c.key.in_(select(credits.c.song_key).where(credited, is_credit))


def album_id(song: Song, aliases: Aliases) -> int | None:
    if not (key := album_key(song["album"] or "")):
        return None
    owners = credits_of({"artist": song["album_artist"] or (song["artists"] or [song["artist"]])[0]}, aliases)
    return digest(f"{artist_id(owners[0].parts[0]) if owners else 0} {key}")


def read_credits(db: Connection, keys: Collection[int]) -> dict[int, dict[int, str]]:
    """By song key, its artists' names by id, the main one first."""
    found: dict[int, dict[int, str]] = defaultdict(dict)
    query = select(*credits.c["song_key", "artist_id", "name"]).where(
        among(db, credits.c.song_key, keys), is_credit
    )
    for key, artist, name in db.execute(query.order_by(credits.c.song_key, credits.c.position)):
        found[key][artist] = name
    return found


def write_credits(db: Connection, changed: Sequence[Song], aliases: Aliases) -> None:
    """An artist who is new may show that an earlier credit, such as "Queen & David Bowie", names two."""
    while changed:
        parts = {artist for song in changed for artist in song["identity"][0]}
        known = _credited(db, parts)
        names = {song["key"]: credited_names(song, aliases, known) for song in changed}
        _replace(db, changed, names)
        arrived = {artist for credited in names.values() for artist in credited} - known
        doubtful = select(credits.c.song_key).where(among(db, credits.c.artist_id, arrived), ~is_credit)
        rows = db.execute(select(songs).where(songs.c.key.in_(doubtful), ~songs.c.deleted)).all()
        known = _credited(db, {artist for row in rows for artist in row.identity[0]})
        before = read_credits(db, [row.key for row in rows])
        changed = [
            row._asdict() for row in rows if credited_names(row._asdict(), aliases, known) != before[row.key]
        ]
        touch_songs(db, [song["key"] for song in changed])


def _credited(db: Connection, artists: Collection[int]) -> set[int]:
    if not artists:
        return set()
    wanted = rows_of(db, credits, {"artist_id": list(artists)}).c.artist_id
    return set(db.scalars(select(wanted).where(exists().where(credits.c.artist_id == wanted, is_credit))))


def _replace(db: Connection, changed: Sequence[Song], names: Mapping[int, Mapping[int, str]]) -> None:
    rows = []
    for song in changed:
        lookups, credited = Identity.load(song["identity"]).lookups_by_artist(), names[song["key"]]
        for position, artist in enumerate({**credited, **lookups}):
            rows.append((song["key"], artist, position, credited.get(artist), lookups.get(artist)))
    db.execute(delete(credits).where(among(db, credits.c.song_key, names)))
    if rows:
        upsert(db, credits, dict(zip(credits.c.keys(), zip(*rows, strict=True), strict=True)))
