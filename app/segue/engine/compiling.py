"""Running every kernel that serving can reach, so that no request has to wait for one to compile."""

from functools import cache

import numpy as np
from numba.core import event
from scipy import sparse

from segue.core.processes import Child, follow_parent
from segue.engine.build import build
from segue.engine.flow import Traits, flowing_order
from segue.engine.inputs import Catalogue, History, Links, Listens, Query
from segue.engine.log import Log
from segue.engine.ranking import recommend
from segue.engine.vectors import along


class _NotCached(Exception):
    pass


class _OnlyFromCache(event.Listener):
    def on_start(self, _event: event.Event) -> None:
        raise _NotCached

    def on_end(self, _event: event.Event) -> None:
        pass


@cache
def compile_kernels() -> None:
    """A child fills an empty cache, since a process that has compiled holds 120 MB more for good."""
    try:
        with event.install_listener("numba:compile", _OnlyFromCache()):
            _run_kernels()
    except _NotCached:
        Child(__name__).run()
        _run_kernels()


def _run_kernels() -> None:
    rows = np.arange(3, dtype=np.int32)
    genres, links = np.eye(3, dtype=np.float32), Links.of([0, 0, 1])
    snapshot = build(Catalogue(3, tags=links), Log.of(sparse.csr_array((0, 3))))
    for vectors in (genres, 1 - genres):
        snapshot.update(rows, Catalogue(3, artists=links, tags=links, genres=vectors))
    listens = Listens(rows[:2], np.ones(2, np.int64), np.ones(2, np.bool_))
    history = History.of([0, 1], skips=1)._replace(listens=listens)
    for query in (Query(target_genres=genres[0]), Query(session=rows[:1])):
        recommend(snapshot, history, query._replace(pool=snapshot.pool()))
    along(snapshot.factors.coarse, rows, genres[0], rows)
    flowing_order(Traits(genres, snapshot.artists.of_song, np.ones(3, np.float32), genres[0]))


if __name__ == "__main__":
    follow_parent()
    _run_kernels()
