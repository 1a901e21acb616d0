"""Read listeners' likes as the arrays that the EDAs take."""

from collections.abc import Sequence

import numpy as np
from more_itertools import sliced
from scipy import sparse
from sqlalchemy import Connection, select

from segue.db.dialect import among
from segue.db.integers import read_integers
from segue.db.tables import plays, songs
from segue.engine.ratings import LIKED, rate_rows
from segue.library.songs.vectors import Keys, Matrix, read_genres

LISTENERS_PER_READ = 500


def read_likes(
    db: Connection, user_keys: Sequence[int], labels: Sequence[str]
) -> tuple[sparse.csr_array, Matrix]:
    """Ratings, listeners x liked songs, and those songs' genres. `user_keys` must ascend."""
    history = np.concatenate([_read_history(db, page) for page in sliced(user_keys, LISTENERS_PER_READ)])
    listeners, song_keys, counts, explicit = history.T
    listeners = np.searchsorted(user_keys, listeners)
    ratings = rate_rows(np.searchsorted(listeners, np.arange(len(user_keys) + 1)), counts, explicit)

    known, genres = read_genres(db, labels, np.unique(song_keys[ratings >= LIKED]).tolist())
    kept = (ratings >= LIKED) & np.isin(song_keys, known)
    places = listeners[kept], np.searchsorted(known, song_keys[kept])
    return sparse.csr_array((ratings[kept], places), shape=(len(user_keys), len(known))), genres


def _read_history(db: Connection, user_keys: Sequence[int]) -> Keys:
    """Rows of listener, song, plays and explicit rating. Deleted songs take no part in anyone's ratings."""
    query = select(*plays.c["user_key", "song_key", "plays", "rating"])
    rows = np.column_stack(read_integers(db, query.where(among(db, plays.c.user_key, user_keys))))
    rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
    deleted = select(songs.c.key).where(
        among(db, songs.c.key, np.unique(rows[:, 1]).tolist()), songs.c.deleted
    )
    return rows[~np.isin(rows[:, 1], db.scalars(deleted).all())]
