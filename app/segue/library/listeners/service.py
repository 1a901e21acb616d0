"""Finding listeners, and marking them as changed."""

import time
from collections.abc import Collection

from sqlalchemy import Connection, func, select, update

from segue.core.errors import NotFound
from segue.db.dialect import among, upsert
from segue.db.tables import Record, plays, state, users


def get_user(db: Connection, user_id: str) -> Record:
    user = db.execute(select(users).where(users.c.id == user_id)).first()
    if user is None:
        raise NotFound(f"There is no listener {user_id!r}. One comes into being with a first play or rating.")
    return user


def find_users(db: Connection, ids: Collection[str]) -> dict[str, int]:
    return dict(db.execute(select(users.c.id, users.c.key).where(among(db, users.c.id, ids))).all())


def ensure_users(db: Connection, ids: Collection[str]) -> dict[str, int]:
    """Keys by id, making the listeners who are new."""
    keys = find_users(db, ids)
    if new := [user_id for user_id in dict.fromkeys(ids) if user_id not in keys]:
        upsert(db, users, {"id": new, "created_at": [time.time()] * len(new)})
        keys |= find_users(db, new)
    return keys


def touch_users(db: Connection, keys: Collection[int]) -> None:
    """Call it after changing listeners' rows in `plays`: their profiles go stale, and a rebuild follows."""
    if keys:
        total = select(func.coalesce(func.sum(plays.c.plays), 0)).where(plays.c.user_key == users.c.key)
        changes = {"revision": users.c.revision + 1, "plays": total.scalar_subquery()}
        db.execute(update(users).where(among(db, users.c.key, keys)).values(changes))
        note_listeners_changed(db)


def note_listeners_changed(db: Connection) -> None:
    db.execute(update(state).values(listeners_revision=state.c.listeners_revision + 1))
