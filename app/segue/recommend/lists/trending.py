"""The plays since a snapshot was built, so that `trending` does not wait for a rebuild."""

from dataclasses import dataclass, field
from time import time

import numpy as np
from sqlalchemy import BigInteger, Connection, cast, func, select

from segue.db.integers import read_integers
from segue.db.tables import listens
from segue.engine.inputs import Longs

MOST_KEPT = 200_000  # the latest


def last_listen(db: Connection) -> int:
    return db.scalar(select(func.max(listens.c.key))) or 0


@dataclass
class NewPlays:
    last_key: int  # of the listens that the snapshot, or this, has taken in
    _seen: set[tuple[int, int]] = field(default_factory=set)  # one person's repeats of a song count once
    song_keys: Longs = field(default_factory=lambda: np.empty(0, np.int64))
    at: Longs = field(default_factory=lambda: np.empty(0, np.int64))

    def catch_up(self, db: Connection) -> None:
        if (last_key := last_listen(db)) <= self.last_key:
            return
        new = select(
            listens.c.user_key, listens.c.song_key, cast(listens.c.at, BigInteger).label("at")
        ).where(
            listens.c.key.between(max(self.last_key, last_key - MOST_KEPT) + 1, last_key),
            ~listens.c.skipped,
            listens.c.song_key.is_not(None),
            listens.c.at.is_not(None),
        )
        users, song_keys, at = read_integers(db, new)
        self.last_key, pairs = last_key, list(zip(users.tolist(), song_keys.tolist(), strict=True))
        if len(self._seen) > MOST_KEPT:
            self._seen.clear()
        latest = {pairs[place]: place for place in np.argsort(at).tolist() if pairs[place] not in self._seen}
        self._seen.update(latest)
        firsts = list(latest.values())
        self.song_keys = np.append(self.song_keys, song_keys[firsts])[-MOST_KEPT:]
        self.at = np.append(self.at, np.minimum(at[firsts], int(time())))[-MOST_KEPT:]
