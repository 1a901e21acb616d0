"""Running every kernel that serving can reach, so that no request has to wait for one to compile."""

from functools import cache

import numpy as np
from scipy import sparse

from segue.engine import overlay
from segue.engine.build import build
from segue.engine.history import history_from
from segue.engine.inputs import Catalogue, Query
from segue.engine.ranking import recommend
from segue.engine.signals import fit_to_taste


@cache
def rehearse() -> None:
    rows, genres = np.arange(2, dtype=np.int32), np.eye(2, dtype=np.float32)
    snapshot = build(Catalogue(rows[:0]), sparse.csr_array((0, 0)))
    for vectors in (genres, 1 - genres):
        snapshot = overlay.update(snapshot, rows, Catalogue(rows, genres=vectors))
    history = history_from(np.array([[1], [1], [0], [0], [0]], np.int64), rows)
    snapshot.shelf.available[rows] = True
    recommend(snapshot, history, Query(pool=snapshot.pool(), target_genres=genres[0]))
    fit_to_taste(genres, genres, rows, genres[0], rows)
