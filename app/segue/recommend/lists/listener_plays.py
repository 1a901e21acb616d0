"""A listener's plays, which the database joins into one text: NumPy parses it far faster than rows."""

import time
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Integer,
    Select,
    Text,
    bindparam,
    case,
    cast,
    func,
    literal_column,
    select,
)

from segue.core.units import DAY_S
from segue.db.dialect import is_sqlite
from segue.db.driver import Prepared
from segue.db.tables import listens, plays, state, users

Numbers = NDArray[np.int64]

HISTORY = plays.c["song_key", "plays", "rating", "skips", "last_played"]
NO_HISTORY: Numbers = np.empty((len(HISTORY), 0), np.int64)
# A history longer than this is kept until the listener's revision moves.
KEPT_FROM = 500
KEPT_LISTENERS = 64


class Reading(NamedTuple):
    snapshot: str | None
    songs_revision: int
    user_key: int | None
    history: Numbers  # a row for each of HISTORY
    rules: str | None


class _Kept(NamedTuple):
    user_key: int
    revision: int
    history: Numbers


_NOT_KEPT = _Kept(-1, -1, NO_HISTORY)
_kept: dict[str | None, _Kept] = {}


_kept_listens: dict[tuple[int | None, int], tuple[Numbers, Numbers]] = {}


def read_listener(db: Connection, user: str | None) -> Reading:
    """In one query, a listener's history and whether this server's songs are up to date."""
    kept = _kept.get(user, _NOT_KEPT)
    return _reading(user, kept, _totals(db, **_asked(user, kept))[0])


def read_listeners(db: Connection, ids: Sequence[str]) -> list[Reading]:
    """On PostgreSQL, in one round trip."""
    known = [(user, _kept.get(user, _NOT_KEPT)) for user in ids]
    rows = _totals.first_rows(db, [_asked(*each) for each in known])
    return [_reading(user, kept, row) for (user, kept), row in zip(known, rows, strict=True)]


def _asked(user: str | None, kept: _Kept) -> dict[str, Any]:
    return {"user": user, "key": kept.user_key, "revision": kept.revision}


def _reading(user: str | None, kept: _Kept, row: Any) -> Reading:
    snapshot, songs_revision, key, revision, rules, text = row
    if (key, revision) == kept[:2]:
        return Reading(snapshot, songs_revision, key, kept.history, rules)
    history = np.fromstring(text or "", np.int64, sep=" ").reshape(len(HISTORY), -1)
    _kept.pop(user, None)
    if history.shape[1] > KEPT_FROM:
        if len(_kept) >= KEPT_LISTENERS:
            _kept.clear()
        _kept[user] = _Kept(key, revision, history)
    return Reading(snapshot, songs_revision, key, history, rules)


def read_listens(db: Connection, listener: Reading, count: int) -> Numbers:
    """Rows of song keys, times and whether skipped, for the listener's latest listens, oldest first."""
    if not listener.history.shape[1]:
        return np.empty((3, 0), np.int64)
    # A long history is the same array for as long as it stands, and its listens stand with it.
    history, found = _kept_listens.get((listener.user_key, count), (None, NO_HISTORY))
    if history is listener.history:
        return found
    # A phone whose clock runs years ahead must not leave one song the latest for those years.
    [[text]] = _latest_listens(db, key=listener.user_key, until=time.time() + DAY_S, count=count)
    keys, song_keys, at_ms, skipped = np.fromstring(text or "", np.int64, sep=" ").reshape(4, -1)
    found = np.stack((song_keys, at_ms // 1000, skipped)).take(np.lexsort((keys, at_ms)), axis=1)
    if listener.history.shape[1] > KEPT_FROM:
        if len(_kept_listens) >= KEPT_LISTENERS:
            _kept_listens.clear()
        _kept_listens[listener.user_key, count] = listener.history, found
    return found


def _joined(db: Connection, columns: Iterable[ColumnElement[int]]) -> ColumnElement[str]:
    space, join = literal_column("' '", Text), func.group_concat if is_sqlite(db) else func.string_agg
    texts: list[ColumnElement[str]] = [
        join(column if is_sqlite(db) else cast(column, Text), space, type_=Text) for column in columns
    ]
    return reduce(lambda before, text: before + space + text, texts)


@Prepared
def _totals(db: Connection) -> Select[*tuple[Any, ...]]:
    history = select(_joined(db, HISTORY)).where(plays.c.user_key == users.c.key).scalar_subquery()
    moved = (users.c.key != bindparam("key")) | (users.c.revision != bindparam("revision"))
    query = select(
        *state.c["snapshot", "songs_revision"], *users.c["key", "revision", "rules"], case((moved, history))
    )
    return query.outerjoin_from(state, users, users.c.id == bindparam("user"))


@Prepared
def _latest_listens(db: Connection) -> Select[str]:
    at_ms = cast(listens.c.at * literal_column("1000"), BigInteger)
    latest = (
        select(listens.c.key, listens.c.song_key, at_ms.label("at_ms"), cast(listens.c.skipped, Integer))
        .where(listens.c.user_key == bindparam("key"), listens.c.at <= bindparam("until"))
        .where(listens.c.song_key.is_not(None))
        .order_by(listens.c.at.desc())
        .limit(bindparam("count"))
        .offset(literal_column("0"))
        .subquery()
    )
    return select(_joined(db, latest.c))
