"""Finding listeners, and marking them as changed."""

import time
from collections.abc import Collection

from sqlalchemy import Connection, Select, Update, func, select, update

from segue.core.errors import NotFound
from segue.db.dialect import among_given
from segue.db.driver import Prepared
from segue.db.locks import is_shared
from segue.db.tables import Record, plays, state, users
from segue.db.upserts import upsert


def get_user(db: Connection, user_id: str) -> Record:
    """Like `find_users`, it locks the listener."""
    query = select(users).where(users.c.id == user_id)
    user = db.execute(query.with_for_update() if is_shared(db) else query).first()
    if user is None:
        raise NotFound(f"There is no listener {user_id!r}. One comes into being with a first play or rating.")
    return user


def find_users(db: Connection, ids: Collection[str]) -> dict[str, int]:
    """Keys by id. In a write transaction, nobody else can change these listeners until it ends."""
    return dict((_locking_by_id if is_shared(db) else _by_id)(db, values=list(ids)))


def lock_users(db: Connection, keys: Collection[int]) -> None:
    """Before reading what totals are made of, where the listeners were not found by id."""
    if is_shared(db):
        _locking_by_key(db, values=list(keys))


def ensure_users(db: Connection, ids: Collection[str]) -> dict[str, int]:
    """Keys by id, making the listeners who are new."""
    keys = find_users(db, ids)
    # Again, where another transaction made one of them and a third erased them.
    while new := [user_id for user_id in dict.fromkeys(ids) if user_id not in keys]:
        upsert(db, users, {"id": new, "created_at": [time.time()] * len(new)})
        keys |= find_users(db, new)
    return keys


def touch_users(db: Connection, keys: Collection[int], *, locked: bool = False) -> None:
    """Call it after changing listeners' rows in `plays`: their profiles go stale, and a rebuild follows."""
    if keys:
        if not locked:
            lock_users(db, keys)
        _touching(db, values=list(keys))
        note_listeners_changed(db)


def _with_ids(db: Connection) -> Select[str, int]:
    return select(users.c.id, users.c.key).where(among_given(db, users.c.id))


_by_id = Prepared(_with_ids)
_locking_by_id = Prepared(lambda db: _with_ids(db).order_by(users.c.key).with_for_update())


@Prepared
def _locking_by_key(db: Connection) -> Select[int]:
    return select(users.c.key).where(among_given(db, users.c.key)).order_by(users.c.key).with_for_update()


@Prepared
def _touching(db: Connection) -> Update:
    total = select(func.coalesce(func.sum(plays.c.plays), 0)).where(plays.c.user_key == users.c.key)
    changes = {"revision": users.c.revision + 1, "plays": total.scalar_subquery()}
    return update(users).where(among_given(db, users.c.key)).values(changes)


@Prepared
def note_listeners_changed(_db: Connection) -> Update:
    """Nobody waits for this row: whoever holds it is noting a change too, and one is enough for a rebuild."""
    free = select(state.c.id).with_for_update(skip_locked=True).correlate(None)
    return update(state).where(state.c.id.in_(free)).values(listeners_revision=state.c.listeners_revision + 1)
