"""A listener's plays, which the database joins into one text: NumPy parses it far faster than rows."""

from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    ColumnElement,
    Connection,
    Dialect,
    Text,
    bindparam,
    case,
    cast,
    func,
    literal_column,
    select,
)

from segue.db.tables import plays, state, users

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


def read_listener(db: Connection, user: str | None) -> Reading:
    """In one query, a listener's history and whether this server's songs are up to date."""
    kept = _kept.get(user, _NOT_KEPT)
    known = {"user": user, "key": kept.user_key, "revision": kept.revision}
    sql, positions = _statement(db.dialect)
    parameters = tuple(known[name] for name in positions) if positions else known
    snapshot, songs_revision, key, revision, rules, text = _one_row(db, sql, parameters)
    if (key, revision) == kept[:2]:
        return Reading(snapshot, songs_revision, key, kept.history, rules)
    history = np.fromstring(text or "", np.int64, sep=" ").reshape(len(HISTORY), -1)
    _kept.pop(user, None)
    if history.shape[1] > KEPT_FROM:
        if len(_kept) >= KEPT_LISTENERS:
            _kept.clear()
        _kept[user] = _Kept(key, revision, history)
    return Reading(snapshot, songs_revision, key, history, rules)


def _one_row(db: Connection, sql: str, parameters: Any) -> Any:
    """Straight from the driver. A failure is tried again through SQLAlchemy, which knows what it means."""
    driver: Any = db.connection.driver_connection
    try:
        return driver.execute(sql, parameters).fetchall()[0]
    except db.dialect.loaded_dbapi.Error:
        return db.exec_driver_sql(sql, parameters).one()


@cache
def _statement(dialect: Dialect) -> tuple[str, list[str] | None]:
    """Compiled once: SQLAlchemy's work on a statement costs more than SQLite's."""
    texts: list[ColumnElement[str]] = [func.aggregate_strings(cast(column, Text), " ") for column in HISTORY]
    joined = reduce(lambda before, text: before + literal_column("' '", Text) + text, texts)
    history = select(joined).where(plays.c.user_key == users.c.key).scalar_subquery()
    moved = (users.c.key != bindparam("key")) | (users.c.revision != bindparam("revision"))
    query = select(
        state.c.snapshot,
        state.c.songs_revision,
        users.c.key,
        users.c.revision,
        users.c.rules,
        case((moved, history)),
    )
    query = query.outerjoin_from(state, users, users.c.id == bindparam("user"))
    compiled = query.params(key=0, revision=0, user="").compile(
        dialect=dialect, compile_kwargs={"render_postcompile": True}
    )
    return compiled.string, compiled.positiontup
