"""Write fitted profiles, which may be out of date by the time they are ready."""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from segue.db.dialect import among
from segue.db.tables import Record, users
from segue.db.upserts import upsert
from segue.engine.eda import Method, Profiles
from segue.library.songs.vectors import pack
from segue.recommend.profiles.tables import profiles


@dataclass(frozen=True)
class Source:
    """What a chunk was fitted from."""

    space: Record
    songs_revision: int
    user_revisions: dict[int, int]


def store_profiles(
    db: Connection, source: Source, method: Method, fitted: Profiles, rows: list[tuple[int, int]]
) -> None:
    """Write these (row, listener) pairs, but for listeners erased meanwhile or fitted from newer data."""
    stored = select(profiles.c.user_revision + profiles.c.songs_revision).where(
        profiles.c.user_key == users.c.key, profiles.c.method == method
    )
    present = select(users.c.key, func.coalesce(stored.scalar_subquery(), 0))
    ages = dict(db.execute(present.where(among(db, users.c.key, [key for _, key in rows]))).all())
    rows = [
        (row, key)
        for row, key in rows
        if key in ages and ages[key] <= source.user_revisions[key] + source.songs_revision
    ]
    places = [row for row, _ in rows]
    common = {
        "method": method,
        "space": source.space.name,
        "labels": source.space.labels,
        "songs_revision": source.songs_revision,
        "built_at": time.time(),
    }
    columns: dict[str, list[Any]] = {
        "user_key": [key for _, key in rows],
        "user_revision": [source.user_revisions[key] for _, key in rows],
        "weights": [pack(fitted.weights[row]) if fitted.generations[row] else None for row in places],
        "fitness": fitted.fitness[places].tolist(),
        "generations": fitted.generations[places].tolist(),
        **{name: [value] * len(rows) for name, value in common.items()},
    }
    upsert(db, profiles, columns, update=columns.keys() - {"user_key", "method"})
