"""Recording listens."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, func, select

from segue.core.errors import NotFound
from segue.core.listen import Listen
from segue.core.values import SKIP_UNDER_MS
from segue.db.dialect import among, upsert
from segue.db.locks import hold_names_still
from segue.db.tables import listens
from segue.jobs.service import enqueue
from segue.library.listeners.jobs import FINISH_PLAYS
from segue.library.listeners.matches import Names, OwnMatches, match_names
from segue.library.listeners.service import ensure_users
from segue.library.listeners.totals import recount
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
    song_keys: dict[str, int] = {}
    for vouched in (True, False):
        if ids := [listen.song for listen in batch if listen.song and listen.vouched == vouched]:
            song_keys |= ensure_songs(db, dict.fromkeys(ids), vouched=vouched)
    heard = [None if listen.song else Names.of(listen) for listen in batch]
    last_key = (
        None if not any(heard) or hold_names_still(db) else db.scalar(select(func.max(listens.c.key))) or 0
    )
    found = match_names(db, [names for names in heard if names])
    own = OwnMatches(db, {user_keys[listen.user] for listen in batch if not listen.song})

    as_given = ("source", "artist", "title", "album", "at", "event_id", "list_id", "ms_played", "duration_s")
    columns: dict[str, list[Any]] = {name: [getattr(listen, name) for listen in batch] for name in as_given}
    # A microsecond between plays keeps their order, and keeps each from passing for a repeat. Writing one
    # takes longer, so no later play of its listener gets the same time.
    now = time.time()
    columns["at"] = [
        now + place * 1e-6 if listen.just_now else listen.at for place, listen in enumerate(batch)
    ]
    columns["user_key"] = [user_keys[listen.user] for listen in batch]
    rows: list[tuple[Any, ...]] = []
    for listen, names, user_key in zip(batch, heard, columns["user_key"], strict=True):
        if names:
            match = found[names]
            song_key = own.song(user_key, names) or match.song_key
            rows.append((song_key, names.subject, names.mbid, match.lookup, match.other_lookup))
        else:
            song_key = song_keys[listen.song or ""]
            rows.append((song_key, f"song:{song_key}", None, None, None))
    for place, name in enumerate(("song_key", "subject", "mbid", "lookup", "other_lookup")):
        columns[name] = [row[place] for row in rows]

    matched = columns["song_key"]
    short = {key for listen, key in zip(batch, matched, strict=True) if key and _is_short(listen)}
    lengths = song_durations(db, short)
    columns["skipped"] = [
        _is_skip(listen, lengths.get(key)) for listen, key in zip(batch, matched, strict=True)
    ]
    if stored := upsert(db, listens, columns):
        recount(db, {(user, song) for user, song in zip(columns["user_key"], matched, strict=True) if song})
    if stored and last_key is not None:
        new = select(listens.c.key).where(
            listens.c.key > last_key, among(db, listens.c.user_key, user_keys.values())
        )
        enqueue(db, FINISH_PLAYS, {"songs": [], "listens": db.scalars(new).all()})
    return Recorded(stored, matched.count(None))


def delete_listen(db: Connection, user_key: int, key: int) -> None:
    theirs = delete(listens).where(listens.c.user_key == user_key, listens.c.key == key)
    if (listen := db.execute(theirs.returning(listens.c.song_key)).first()) is None:
        raise NotFound(f"This listener has no listen {key}.")
    if listen.song_key:
        recount(db, [(user_key, listen.song_key)])


def _is_short(listen: Listen) -> bool:
    return listen.ms_played is not None and listen.ms_played < SKIP_UNDER_MS


def _is_skip(listen: Listen, song_length_s: float | None) -> bool:
    if listen.skipped is not None:
        return listen.skipped
    length_s = listen.duration_s or song_length_s
    finished = length_s and listen.ms_played and listen.ms_played >= length_s * 1000 - ENDING_SLACK_MS
    return _is_short(listen) and not finished
