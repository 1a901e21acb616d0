"""Keeping the row that serving reads, for each listener and song, in step with the listens."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Double,
    FromClause,
    Select,
    bindparam,
    case,
    cast,
    delete,
    func,
    select,
)

from segue.db.dialect import among, as_rows, is_sqlite, rows_given
from segue.db.driver import Prepared
from segue.db.locks import take_turn
from segue.db.tables import listens, plays
from segue.db.upserts import upsert
from segue.jobs.service import enqueue
from segue.library.listeners.jobs import FINISH_PLAYS, REFRESH_PLAYED
from segue.library.listeners.pairing import find_echoes
from segue.library.listeners.service import lock_users, touch_users
from segue.library.songs.recordings import copies_and_unplayed
from segue.library.songs.service import song_durations, touch_songs

Pair = tuple[int, int]
_TOTALS = "user_key", "song_key", "listens", "skips", "last_played"


def recount(db: Connection, pairs: Collection[Pair], *, locked: bool = False) -> None:
    """Bring the totals of (listener, song) pairs in line with their listens. Their listeners are `locked`
    if this transaction found them by id."""
    if not (pairs := set(pairs)):
        return
    user_keys = {user for user, _ in pairs}
    if not locked:
        lock_users(db, user_keys)
    # Two sources may credit one listen to two copies of its recording.
    copies, unplayed = copies_and_unplayed(db, {song for _, song in pairs})
    others = {(user, copy) for user, song in pairs if song in copies for copy in copies[song]}
    # A phone whose clock runs years ahead must not leave a song "just played" for those years.
    rows = _totals(db, now=time.time(), **_as_rows(db, pairs | others))
    if echoes := _count_echoes(db, _from_several_sources(rows, copies), copies):
        rows = [(*row[:2], row[2] - echoes[row[:2]], *row[3:]) for row in rows]
    emptied = pairs.difference(row[:2] for row in rows)
    rows += [(*pair, 0, 0, 0, None) for pair in emptied]
    upsert(db, plays, dict(zip(_TOTALS, zip(*rows, strict=True), strict=False)), update=_new_totals)
    if first := unplayed.intersection(row[1] for row in rows if row[2]):
        _note_first_plays(db, first)
    touch_users(db, user_keys, locked=True)
    if emptied:
        blank = plays.c.plays + plays.c.skips + plays.c.rating == 0
        db.execute(
            delete(plays).where(
                among(db, plays.c.user_key, {user for user, _ in emptied}),
                among(db, plays.c.song_key, {song for _, song in emptied}),
                blank,
            )
        )
        enqueue(db, REFRESH_PLAYED, once=True)


def _note_first_plays(db: Connection, song_keys: Collection[int]) -> None:
    """A song's first play changes the catalogue. Rather than wait for that, a play leaves it to a job."""
    if take_turn(db):
        touch_songs(db, song_keys, played=True)
    else:
        enqueue(db, FINISH_PLAYS, {"songs": sorted(song_keys), "listens": []})


@Prepared
def _totals(db: Connection) -> Select[*tuple[Any, ...]]:
    """`_TOTALS`, echoes included, and the source of the pair's listens, or null if they have several."""
    heard, now = ~listens.c.skipped, bindparam("now", type_=Double)
    latest = func.coalesce(func.max(case((listens.c.at > now, now), else_=listens.c.at)).filter(heard), 0)
    totals = select(
        listens.c.user_key,
        listens.c.song_key,
        func.count().filter(heard),
        func.count().filter(listens.c.skipped),
        # PostgreSQL would round it.
        cast(latest if is_sqlite(db) else func.floor(latest), BigInteger),
        case((func.min(listens.c.source) == func.max(listens.c.source), func.min(listens.c.source))),
    )
    return totals.select_from(_of_pairs(db)).group_by(*listens.c["user_key", "song_key"])


def _new_totals(incoming: Any) -> dict[str, Any]:
    # A player may have synced a later time than any listen's.
    synced = later(incoming.last_played, plays.c.last_played)
    latest = case((plays.c.synced > 0, synced), else_=incoming.last_played)
    return {"listens": incoming.listens, "skips": incoming.skips, "last_played": latest}


def later(first: ColumnElement[int], second: ColumnElement[int]) -> ColumnElement[int]:
    return case((first > second, first), else_=second)


def _from_several_sources(totals: list[Any], copies: Mapping[int, list[int]]) -> list[Pair]:
    """The pairs that may have echoes, which only two sources of one recording make."""
    by_recording = defaultdict(list)
    for row in totals:
        if row[5] is None or row[1] in copies:
            by_recording[row[0], copies.get(row[1], [row[1]])[0]].append(row)
    mixed = (
        rows for rows in by_recording.values() if any(row[5] is None or row[5] != rows[0][5] for row in rows)
    )
    return [row[:2] for rows in mixed for row in rows]


def _count_echoes(db: Connection, pairs: Collection[Pair], copies: Mapping[int, list[int]]) -> Counter[Pair]:
    """How many of each pair's listens only repeat what another source said."""
    echoes: Counter[Pair] = Counter()
    if not pairs:
        return echoes
    timed = select(*listens.c["user_key", "song_key", "at", "source", "duration_s", "ms_played"])
    timed = timed.select_from(_of_pairs(db)).where(~listens.c.skipped, listens.c.at.is_not(None))
    reports = defaultdict(list)
    for row in db.execute(timed, _as_rows(db, pairs)):
        reports[row.user_key, copies.get(row.song_key, [row.song_key])[0]].append(row)
    lengths = song_durations(db, {song for _, song in pairs})
    for (user, _), rows in reports.items():
        longest = max(
            max(lengths[row.song_key] or 0, row.duration_s or 0, (row.ms_played or 0) / 1000) for row in rows
        )
        found = find_echoes([(row.at, row.source, row.song_key) for row in rows], longest)
        echoes.update((user, song) for *_, song in found)
    return echoes


def _as_rows(db: Connection, pairs: Collection[Pair]) -> dict[str, Any]:
    user_keys, song_keys = zip(*sorted(pairs), strict=True)
    return as_rows(db, {"user_key": user_keys, "song_key": song_keys})


def _of_pairs(db: Connection) -> FromClause:
    wanted = rows_given(db, listens, "user_key", "song_key")
    return wanted.join(
        listens, (listens.c.user_key == wanted.c.user_key) & (listens.c.song_key == wanted.c.song_key)
    )
