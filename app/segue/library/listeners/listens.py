"""Recording listens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from segue.core.listen import Listen
from segue.core.values import SKIP_UNDER_MS
from segue.db.dialect import among, upsert
from segue.db.tables import Record, listens
from segue.library.listeners.matches import match_songs
from segue.library.listeners.service import ensure_users
from segue.library.listeners.totals import recount
from segue.library.songs.matching import recording_key
from segue.library.songs.service import ensure_songs, song_durations

# Players report a little less than the length of a song that they played to its end.
ENDING_SLACK_MS = 1500


@dataclass
class Recorded:
    stored: int
    # Of those given, repeats included, how many name no known song. They attach when it arrives.
    unmatched: int


def record_listens(db: Connection, batch: Sequence[Listen]) -> Recorded:
    """Store listens. One is a repeat, and is dropped, if its listener has already sent its `event_id`, or
    the same song and time from the same source."""
    user_keys = ensure_users(db, dict.fromkeys(listen.user for listen in batch))
    song_keys = ensure_songs(db, dict.fromkeys(listen.song for listen in batch if listen.song))
    mbids = [listen.mbid and listen.mbid.lower() for listen in batch]
    recordings = [None if listen.song else recording_key(listen.artist, listen.title) for listen in batch]
    matches = match_songs(db, mbids, recordings, [listen.duration_s for listen in batch])
    matched = [
        song_keys[listen.song] if listen.song else key for listen, key in zip(batch, matches, strict=True)
    ]
    short = {key for listen, key in zip(batch, matched, strict=True) if key and _is_short(listen)}
    lengths = song_durations(db, short)
    as_given = ("source", "artist", "title", "album", "at", "event_id", "ms_played", "duration_s")
    columns: dict[str, list[Any]] = {name: [getattr(listen, name) for listen in batch] for name in as_given}
    columns |= {
        "user_key": [user_keys[listen.user] for listen in batch],
        "song_key": matched,
        "mbid": mbids,
        "recording": recordings,
        "subject": [
            f"song:{key}" if listen.song else recording or mbid or ""
            for listen, key, recording, mbid in zip(batch, matched, recordings, mbids, strict=True)
        ],
        "skipped": [
            _is_skip(listen, lengths.get(key or 0)) for listen, key in zip(batch, matched, strict=True)
        ],
    }
    if stored := upsert(db, listens, columns):
        recount(db, {(user, song) for user, song in zip(columns["user_key"], matched, strict=True) if song})
    return Recorded(stored, matched.count(None))


def attach_listens(db: Connection, arrived: Sequence[Mapping[str, Any]]) -> None:
    """Give waiting listens to the songs, each with an `mbid` and a `recording`, that have just arrived."""
    waiting: dict[int, Record] = {}
    for column in (listens.c.mbid, listens.c.recording):
        if values := {song[column.name] for song in arrived} - {None}:
            query = select(*listens.c["key", "user_key", "mbid", "recording", "duration_s"]).where(
                listens.c.song_key.is_(None)
            )
            waiting |= {row.key: row for row in db.execute(query.where(among(db, column, values)))}
    if rows := list(waiting.values()):
        found = match_songs(
            db, [row.mbid for row in rows], [row.recording for row in rows], [row.duration_s for row in rows]
        )
        matched = [(row, song) for row, song in zip(rows, found, strict=True) if song]
        attach = update(listens).where(listens.c.key == bindparam("listen"))
        db.execute(attach, [{"listen": row.key, "song_key": song} for row, song in matched])
        recount(db, {(row.user_key, song) for row, song in matched})


def _is_short(listen: Listen) -> bool:
    return listen.ms_played is not None and listen.ms_played < SKIP_UNDER_MS


def _is_skip(listen: Listen, song_length_s: float | None) -> bool:
    if listen.skipped is not None:
        return listen.skipped
    length_s = listen.duration_s or song_length_s
    finished = length_s and listen.ms_played and listen.ms_played >= length_s * 1000 - ENDING_SLACK_MS
    return _is_short(listen) and not finished
