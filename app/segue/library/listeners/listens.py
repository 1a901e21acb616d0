"""Recording listens."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection, delete, func, select

from segue.core.errors import NotFound
from segue.core.listen import Listen
from segue.core.values import SKIP_UNDER_MS
from segue.db.dialect import Columns, among
from segue.db.locks import hold_names_still
from segue.db.tables import listens
from segue.db.upserts import upsert
from segue.jobs.service import enqueue
from segue.library.listeners.jobs import FINISH_PLAYS
from segue.library.listeners.matches import Names, OwnMatches, match_names
from segue.library.listeners.service import ensure_users
from segue.library.listeners.totals import recount
from segue.library.songs.service import ensure_songs, song_durations

# Players report a little less than the length of a song that they played to its end.
ENDING_SLACK_MS = 1500
_AS_GIVEN = "source", "artist", "title", "album", "event_id", "list_id", "ms_played", "duration_s", "skipped"
_MATCHED = "song_key", "subject", "mbid", "lookup", "other_lookup"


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
    subjects = {names: names.subject for names in found}
    own = OwnMatches(db, {user_keys[listen.user] for listen in batch if not listen.song})

    columns: dict[str, Sequence[Any]] = {name: list(map(attrgetter(name), batch)) for name in _AS_GIVEN}
    # A microsecond between plays keeps their order, and keeps each from passing for a repeat. Writing one
    # takes longer, so no later play of its listener gets the same time. They are whole microseconds, as an
    # export would round others, some to the same one.
    now_us = round(time.time() * 1e6)
    columns["at"] = [
        (now_us + place) / 1e6 if listen.just_now else listen.at for place, listen in enumerate(batch)
    ]
    columns["user_key"] = [user_keys[listen.user] for listen in batch]
    rows: list[tuple[Any, ...]] = []
    for listen, names, user_key in zip(batch, heard, columns["user_key"], strict=True):
        if names:
            match = found[names]
            song_key = own.song(user_key, names) or match.song_key
            rows.append((song_key, subjects[names], names.mbid, match.lookup, match.other_lookup))
        else:
            rows.append((song_keys[listen.song or ""], None, None, None, None))
    columns |= zip(_MATCHED, zip(*rows, strict=True), strict=False)

    stored = store_listens(db, columns) if batch else 0
    if stored and last_key is not None:
        new = select(listens.c.key).where(
            listens.c.key > last_key, among(db, listens.c.user_key, user_keys.values())
        )
        enqueue(db, FINISH_PLAYS, {"songs": [], "listens": db.scalars(new).all()})
    return Recorded(stored, sum(row[0] is None for row in rows))


def store_listens(db: Connection, columns: Columns) -> int:
    """The last step of `record_listens`, for listeners and songs that this transaction has found."""
    song_keys, nothing = columns["song_key"], [None] * len(columns["song_key"])
    subjects = [
        f"song:{key}" if subject is None else subject
        for key, subject in zip(song_keys, columns.get("subject", nothing), strict=True)
    ]
    said = list(
        zip(
            song_keys,
            columns["skipped"],
            columns["ms_played"],
            columns.get("duration_s", nothing),
            strict=True,
        )
    )
    lengths = song_durations(db, {key for key, _, ms, _ in said if key and ms and ms < SKIP_UNDER_MS})
    skips = [
        ms is not None and _is_skip(ms, length_s or lengths.get(key)) if skipped is None else skipped
        for key, skipped, ms, length_s in said
    ]
    if stored := upsert(db, listens, {**columns, "subject": subjects, "skipped": skips}):
        recount(
            db, [pair for pair in zip(columns["user_key"], song_keys, strict=True) if pair[1]], locked=True
        )
    return stored


def delete_listen(db: Connection, user_key: int, key: int) -> None:
    theirs = delete(listens).where(listens.c.user_key == user_key, listens.c.key == key)
    if (listen := db.execute(theirs.returning(listens.c.song_key)).first()) is None:
        raise NotFound(f"This listener has no listen {key}.")
    if listen.song_key:
        recount(db, [(user_key, listen.song_key)])


def _is_skip(ms_played: int, length_s: float | None) -> bool:
    finished = length_s and ms_played and ms_played >= length_s * 1000 - ENDING_SLACK_MS
    return ms_played < SKIP_UNDER_MS and not finished
