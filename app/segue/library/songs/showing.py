"""Songs as replies show them."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from segue.core.song_fields import SONG_FIELDS
from segue.db.tables import Record
from segue.http.callers import Caller
from segue.library.songs.artists import public_id, read_credits
from segue.library.songs.audio import is_playable, without_login
from segue.library.songs.schemas import SongReply
from segue.library.songs.vectors import genres_by_song, top_genre

_EMPTY: dict[str, Any] = {"names": [], "weights": {}, "ids": {}}


def given_or_heard(song: Mapping[str, Any], name: str) -> Any:
    """The value of an audible field."""
    return (song["heard"] or {}).get(name) if song[name] is None else song[name]


def shown_genre(song: Mapping[str, Any], guess: str | None) -> str | None:
    """Its own genre before the model's guess, which means nothing for speech."""
    if song["genre_tags"]:
        return str(song["genre_tags"][0])
    return guess if given_or_heard(song, "kind") in (None, "music") else None


def describe(db: Connection, rows: Sequence[Record], caller: Caller) -> list[SongReply]:
    keys = [song.key for song in rows]
    weights, credits = genres_by_song(db, keys), read_credits(db, keys)
    replies = []
    for row in rows:
        song = row._asdict()
        for field in SONG_FIELDS:
            value = given_or_heard(song, field.name) if field.audible else song[field.name]
            song[field.name] = _EMPTY.get(field.shape) if value is None else value
        song |= {
            "artists": list(credits[row.key].values()),
            "artist_ids": list(map(public_id, credits[row.key])),
            "album_id": row.album_id and public_id(row.album_id),
            "available_from": row.available_from or row.embargo,
            "genres": weights.get(row.key),
            "genre": shown_genre(song, top_genre(weights.get(row.key))),
            "has_audio": is_playable(row.audio),
            "audio_url": _link_for(caller, row.audio_url),
        }
        replies.append(SongReply.model_validate(song))
    return replies


def _link_for(caller: Caller, url: str | None) -> str | None:
    """A link's password is only for those who may edit the song, and so have to send it back. Its signature,
    which would outlast a takedown, is not for listeners."""
    if not url or (caller.has("write") and caller.user is None):
        return url
    return without_login(url) if caller.user is None else without_login(url).partition("?")[0]
