"""Keeping the row that serving reads, for each listener and song, in step with the listens."""

import time
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, case, func, select

from segue.db.dialect import rows_of, upsert
from segue.db.tables import listens, plays
from segue.library.listeners.pairing import count_distinct
from segue.library.listeners.service import touch_users
from segue.library.songs.service import mark_played, song_durations

Pair = tuple[int, int]


def recount(db: Connection, pairs: Collection[Pair]) -> None:
    """Bring the totals of (listener, song) pairs in line with their listens."""
    if not pairs:
        return
    heard = ~listens.c.skipped
    totals = select(
        listens.c.user_key,
        listens.c.song_key,
        func.count().filter(heard).label("listens"),
        func.count().filter(listens.c.skipped).label("skips"),
        func.max(listens.c.at).filter(heard).label("last_played"),
        (func.min(listens.c.source) != func.max(listens.c.source)).label("several_sources"),
    )
    rows = db.execute(
        totals.select_from(_of_pairs(db, pairs)).group_by(*listens.c["user_key", "song_key"])
    ).all()
    echoes = _count_echoes(db, [(row.user_key, row.song_key) for row in rows if row.several_sources])
    columns = {
        "user_key": [row.user_key for row in rows],
        "song_key": [row.song_key for row in rows],
        "listens": [row.listens - echoes.get((row.user_key, row.song_key), 0) for row in rows],
        "skips": [row.skips for row in rows],
        # A phone whose clock runs years ahead must not leave a song "just played" for those years.
        "last_played": [int(min(row.last_played or 0, time.time())) for row in rows],
    }
    upsert(db, plays, columns, update=_new_totals)
    mark_played(db, {row.song_key for row in rows if row.listens})
    touch_users(db, set(columns["user_key"]))


def _new_totals(incoming: Any) -> dict[str, Any]:
    # A player may have synced a later time than any listen's.
    latest = later(incoming.last_played, plays.c.last_played)
    return {"listens": incoming.listens, "skips": incoming.skips, "last_played": latest}


def later(first: ColumnElement[int], second: ColumnElement[int]) -> ColumnElement[int]:
    return case((first > second, first), else_=second)


def _count_echoes(db: Connection, pairs: Collection[Pair]) -> dict[Pair, int]:
    """How many of each pair's listens only repeat what another source said."""
    if not pairs:
        return {}
    timed = select(*listens.c["user_key", "song_key", "at", "source", "duration_s", "ms_played"])
    timed = timed.select_from(_of_pairs(db, pairs)).where(~listens.c.skipped, listens.c.at.is_not(None))
    reports = defaultdict(list)
    for row in db.execute(timed):
        reports[row.user_key, row.song_key].append(row)
    lengths = song_durations(db, {song for _, song in pairs})
    echoes = {}
    for pair, rows in reports.items():
        stated = max(lengths.get(pair[1]) or 0, *(row.duration_s or 0 for row in rows))
        longest = max(stated, *((row.ms_played or 0) / 1000 for row in rows))
        echoes[pair] = len(rows) - count_distinct([(row.at, row.source) for row in rows], longest)
    return echoes


def _of_pairs(db: Connection, pairs: Collection[Pair]) -> FromClause:
    user_keys, song_keys = zip(*sorted(pairs), strict=True)
    wanted = rows_of(db, listens, {"user_key": user_keys, "song_key": song_keys})
    return wanted.join(
        listens, (listens.c.user_key == wanted.c.user_key) & (listens.c.song_key == wanted.c.song_key)
    )
