"""Replacing one source's play counts, many pairs at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Table, select

from segue.db.dialect import among
from segue.db.integers import Integers, insert_integers, read_integers
from segue.db.tables import counts, plays
from segue.db.upserts import upsert
from segue.library.listeners.service import touch_users


@dataclass(frozen=True)
class Pairs:
    """Distinct pairs of keys, sorted by listener and then by song."""

    users: Integers
    songs: Integers

    def stored(
        self, db: Connection, table: Table, column: str, *conditions: ColumnElement[bool]
    ) -> tuple[NDArray[np.bool_], Integers]:
        """For each pair, whether the table has rows for it, and the sum of a column over them."""
        listeners = np.unique(self.users)
        # Ranges of the primary key are read far faster than each pair is looked up alone.
        nearby = select(*table.c["user_key", "song_key", column]).where(
            among(db, table.c.user_key, listeners.tolist()),
            table.c.song_key.between(int(self.songs.min()), int(self.songs.max())),
            *conditions,
        )
        users, songs, values = read_integers(db, nearby)
        stride = self.songs.max() + 1
        wanted = np.searchsorted(listeners, self.users) * stride + self.songs
        found = np.searchsorted(listeners, users) * stride + songs
        places = np.searchsorted(wanted, found).clip(max=len(wanted) - 1)
        hit = wanted[places] == found
        present, sums = np.zeros(len(wanted), bool), np.zeros(len(wanted), np.int64)
        present[places[hit]] = True
        np.add.at(sums, places[hit], values[hit])
        return present, sums

    def columns(self, chosen: NDArray[np.bool_], **values: NDArray[Any]) -> dict[str, NDArray[Any]]:
        return {
            name: a[chosen] for name, a in {"user_key": self.users, "song_key": self.songs, **values}.items()
        }


def replace_counts(db: Connection, pairs: Pairs, new: Integers, source: str | None) -> int:
    """Set the pairs' counts from this source, and say how many went down. Equal ones are left alone."""
    present, imported = pairs.stored(db, plays, "imported")
    if source:
        _, before = pairs.stored(db, counts, "plays", counts.c.source == source)
    else:
        before = imported - pairs.stored(db, counts, "plays")[1]
    changed, imported = new != before, imported + new - before
    insert_integers(db, plays, pairs.columns(changed & ~present, imported=imported))
    _overwrite(db, plays, pairs.columns(changed & present, imported=imported), "imported")
    if source:
        _overwrite(db, counts, pairs.columns(changed, source=np.full(len(new), source), plays=new), "plays")
    touch_users(db, np.unique(pairs.users[changed]).tolist())
    return int((new < before).sum())


def _overwrite(db: Connection, table: Table, columns: dict[str, NDArray[Any]], name: str) -> None:
    upsert(db, table, {column: values.tolist() for column, values in columns.items()}, update=[name])
