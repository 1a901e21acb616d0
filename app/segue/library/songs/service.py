"""Finding songs, and telling servers that some have changed."""

import time
from collections.abc import Collection
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Select,
    bindparam,
    exists,
    func,
    select,
    true,
    update,
)

from segue.core.errors import NotFound
from segue.db.dialect import among, among_given
from segue.db.driver import Prepared
from segue.db.locks import NeedsTurn, take_turn
from segue.db.tables import Record, closed_catalogue, plays, songs, state
from segue.db.upserts import upsert
from segue.library.songs.matching import digest, searchable

_now = bindparam("now", callable_=time.time, type_=Double)
opens_at = func.coalesce(songs.c.available_from, songs.c.embargo)
# Neither taken down nor outside its dates.
is_available = (
    ~(songs.c.hidden | songs.c.withdrawn)
    & (opens_at.is_(None) | (opens_at <= _now))
    & (songs.c.available_until.is_(None) | (songs.c.available_until > _now))
)
# What a list may hold while its dates allow.
is_listable = ~(songs.c.hidden | songs.c.withdrawn | songs.c.missing | songs.c.deleted) & (
    songs.c.origin != "unlisted"
)
is_listed = is_listable & is_available


def is_visible(user_key: int | ColumnElement[int] | None) -> ColumnElement[bool]:
    """The songs that exist for a key bound to this listener or, with None, for any other key."""
    if user_key is None:
        return true()
    theirs = exists().where(plays.c.user_key == user_key, plays.c.song_key == songs.c.key).correlate(songs)
    return is_available & ((songs.c.origin != "unlisted") | theirs)


def get_song(db: Connection, song_id: str, *conditions: ColumnElement[bool]) -> Record:
    song = db.execute(select(songs).where(songs.c.id == song_id, ~songs.c.deleted, *conditions)).first()
    if song is None:
        raise NotFound(no_such_song(song_id))
    return song


def no_such_song(song_id: str) -> str:
    return f"There is no song {song_id!r}. Ids are compared exactly; GET /songs?q= searches."


def find_songs(db: Connection, ids: Collection[str], *, visible_to: int | None = None) -> dict[str, int]:
    """Keys by id, deleted songs included."""
    if visible_to is None:
        return dict(_by_id(db, values=list(ids)))
    return dict(_visible_by_id(db, values=list(ids), viewer=visible_to))


def _with_ids(db: Connection) -> Select[str, int]:
    return select(songs.c.id, songs.c.key).where(among_given(db, songs.c.id))


_by_id = Prepared(_with_ids)
_visible_by_id = Prepared(lambda db: _with_ids(db).where(is_visible(bindparam("viewer"))))


def ensure_songs(db: Connection, ids: Collection[str], *, vouched: bool = True) -> dict[str, int]:
    """Keys by id, making the songs that are new. A deleted song stays deleted.

    Ids that a listener's own key sent are not `vouched` for: they may be any text, meant for others to see.
    """
    keys = find_songs(db, ids)
    if new := [song_id for song_id in dict.fromkeys(ids) if song_id not in keys]:
        listed = vouched and db.scalar(select(closed_catalogue)) is None
        alike = {
            "added_at": time.time(),
            "revision": next_revision(db),
            "origin": "plays" if listed else "unlisted",
        }
        columns = {
            "id": new,
            "search": list(map(searchable, new)),
            "recording": list(map(own_recording, new)),
        }
        upsert(db, songs, columns | {name: [value] * len(new) for name, value in alike.items()})
        keys |= find_songs(db, new)
    return keys


def own_recording(song_id: str) -> str:
    """A recording is named after the lowest id among its songs."""
    return f"{digest(song_id):014x}"


def name_in_catalogue(db: Connection, keys: Collection[int]) -> None:
    """For a catalogue write that changes none of a song's fields, such as an upload of its audio."""
    unnamed = select(songs.c.key).where(among(db, songs.c.key, keys), songs.c.origin != "catalogue")
    touch_songs(db, db.scalars(unnamed).all(), origin="catalogue")


def close_catalogue(db: Connection) -> None:
    """From now on, ids that are known only from plays are never listed."""
    upsert(db, closed_catalogue, {"id": [1]})
    touch_songs(db, db.scalars(select(songs.c.key).where(songs.c.origin == "plays")).all(), origin="unlisted")


def next_revision(db: Connection) -> int:
    if not take_turn(db):
        raise NeedsTurn
    bump = update(state).values(songs_revision=state.c.songs_revision + 1)
    revision: int = db.execute(bump.returning(state.c.songs_revision)).scalar_one()
    return revision


def touch_songs(db: Connection, keys: Collection[int], **changes: Any) -> None:
    """Set columns, if any, and mark the songs as changed. Any write that alters a list must do this."""
    if keys:
        changes["revision"] = next_revision(db)
        db.execute(update(songs).where(among(db, songs.c.key, keys)).values(changes))


def mark_played(db: Connection, keys: Collection[int]) -> None:
    unplayed = select(songs.c.key).where(among(db, songs.c.key, keys), ~songs.c.played)
    touch_songs(db, db.scalars(unplayed).all(), played=True)


def song_durations(db: Connection, keys: Collection[int]) -> dict[int, float | None]:
    if not keys:
        return {}
    return dict(db.execute(select(songs.c.key, songs.c.duration_s).where(among(db, songs.c.key, keys))).all())


def nameless_songs(db: Connection, keys: Collection[int]) -> list[Record]:
    unnamed = select(songs).where(songs.c.artist.is_(None), songs.c.title.is_(None))
    return list(db.execute(unnamed.where(among(db, songs.c.key, keys))))
