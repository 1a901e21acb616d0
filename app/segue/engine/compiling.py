"""Running every kernel that serving can reach, so that no request has to wait for one to compile."""

from functools import cache

import numpy as np
from scipy import sparse

from segue.engine.build import build
from segue.engine.inputs import Catalogue, History, Links, Listens, Query
from segue.engine.log import Log
from segue.engine.ranking import recommend


@cache
def compile_kernels() -> None:
    rows = np.arange(3, dtype=np.int32)
    genres, links = np.eye(3, dtype=np.float32), Links.of([0, 0, 1])
    snapshot = build(Catalogue(3, tags=links), Log.of(sparse.csr_array((0, 3))))
    for vectors in (genres, 1 - genres):
        snapshot.update(rows, Catalogue(3, artists=links, tags=links, genres=vectors))
    history = History.of([0])._replace(listens=Listens(rows[:1], np.ones(1, np.int64), np.zeros(1, np.bool_)))
    for query in (Query(target_genres=genres[0]), Query(session=rows[:1])):
        recommend(snapshot, history, query._replace(pool=snapshot.pool()))
