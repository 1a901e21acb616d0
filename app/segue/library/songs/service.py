"""Finding songs, and telling servers that some have changed."""

import time
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, select, update

from segue.core.errors import NotFound
from segue.db.dialect import among, upsert
from segue.db.tables import Record, songs, state
from segue.library.songs.matching import fold

# The songs that a list may hold.
is_listed = ~(songs.c.hidden | songs.c.missing | songs.c.deleted)


def get_song(db: Connection, song_id: str) -> Record:
    song = db.execute(select(songs).where(songs.c.id == song_id, ~songs.c.deleted)).first()
    if song is None:
        raise NotFound(no_such_song(song_id))
    return song


def no_such_song(song_id: str) -> str:
    return f"There is no song {song_id!r}. Ids are compared exactly; GET /songs?q= searches."


def find_songs(db: Connection, ids: Collection[str]) -> dict[str, int]:
    """Keys by id, deleted songs included."""
    return dict(db.execute(select(songs.c.id, songs.c.key).where(among(db, songs.c.id, ids))).all())


def ensure_songs(db: Connection, ids: Collection[str]) -> dict[str, int]:
    """Keys by id, making the songs that are new. A deleted song stays deleted."""
    keys = find_songs(db, ids)
    if new := [song_id for song_id in dict.fromkeys(ids) if song_id not in keys]:
        stamps: dict[str, list[Any]] = {
            "added_at": [time.time()] * len(new),
            "revision": [next_revision(db)] * len(new),
        }
        upsert(db, songs, {"id": new, "search": [fold(song_id) for song_id in new], **stamps})
        keys |= find_songs(db, new)
    return keys


def next_revision(db: Connection) -> int:
    bump = update(state).values(songs_revision=state.c.songs_revision + 1)
    revision: int = db.execute(bump.returning(state.c.songs_revision)).scalar_one()
    return revision


def touch_songs(db: Connection, keys: Collection[int], **changes: Any) -> None:
    """Set columns, if any, and mark the songs as changed. Any write that alters a list must do this."""
    if keys:
        changes["revision"] = next_revision(db)
        db.execute(update(songs).where(among(db, songs.c.key, keys)).values(changes))


def mark_played(db: Connection, keys: Collection[int]) -> None:
    first_plays = select(songs.c.key).where(among(db, songs.c.key, keys), ~songs.c.played)
    touch_songs(db, db.scalars(first_plays).all(), played=True)


def song_durations(db: Connection, keys: Collection[int]) -> dict[int, float | None]:
    if not keys:
        return {}
    return dict(db.execute(select(songs.c.key, songs.c.duration_s).where(among(db, songs.c.key, keys))).all())


def nameless_songs(db: Connection, keys: Collection[int]) -> list[Record]:
    unnamed = select(songs).where(songs.c.artist.is_(None), songs.c.title.is_(None))
    return list(db.execute(unnamed.where(among(db, songs.c.key, keys))))
