"""Segue's strategies as rankers: the same build and the same ranking code that serve."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import sparse

from segue.admin.evaluation.protocols import Ranker, Request
from segue.admin.evaluation.splits import Split, engine_log
from segue.engine.build import build
from segue.engine.eda import METHODS, fit_profiles
from segue.engine.inputs import NO_SONGS, NONE, Catalogue, Ints, Query, Strategy
from segue.engine.log import Log
from segue.engine.metrics import as_ranked
from segue.engine.ranking import recommend
from segue.engine.ratings import rate_matrix
from segue.engine.snapshot import Snapshot

STRATEGIES: tuple[Strategy, ...] = ("hybrid", "eda-permutation", "eda-umda", "content", "popular")
_EDA_METHODS = {f"eda-{method}": method for method in METHODS}
_NEED_GENRES = (*_EDA_METHODS, "content")


def usable_strategies(catalogue: Catalogue) -> list[Strategy]:
    """Without genres the study's strategies only fall back on `popular`, which would pass for their score."""
    return [name for name in STRATEGIES if catalogue.genres is not None or name not in _NEED_GENRES]


def fit_strategies(split: Split, *, catalogue: Catalogue, seed: int = 0) -> dict[str, Ranker]:
    """Every usable strategy, and `random`."""
    log = engine_log(split.train, split.shape)
    snapshot = build(catalogue, log, seed=seed)
    rankers: dict[str, Ranker] = {
        name: partial(_rank, snapshot, catalogue, split.heard, log, name)
        for name in usable_strategies(catalogue)
    }
    # Seeded by the split too, or every fold would draw the same songs.
    rng = np.random.default_rng([seed, int(split.heard.indices.sum())])
    return rankers | {"random": partial(rank_at_random, split.heard, rng)}


def _rank(
    snapshot: Snapshot,
    catalogue: Catalogue,
    heard: sparse.csr_array,
    log: Log,
    strategy: Strategy,
    request: Request,
) -> Ints:
    query = Query(
        n=request.n,
        strategy=strategy,
        pool=snapshot.pool(only=request.allowed),
        heard="any" if request.with_heard else "no",
        max_per_artist=0,
    )
    queries: Sequence[Query] = [query] * len(request.listeners)
    method = _EDA_METHODS.get(strategy)
    if method and catalogue.genres is not None:
        ratings = rate_matrix(heard[request.listeners])
        weights = fit_profiles(ratings, catalogue.genres, method=method).weights.astype(np.float32)
        queries = [query._replace(profile=row if row.any() else None) for row in weights]

    each = zip(request.listeners.tolist(), queries, strict=True)
    return as_ranked([recommend(snapshot, log.history_of(key), own).songs for key, own in each], request.n)


def rank_at_random(heard: sparse.csr_array, rng: np.random.Generator, request: Request) -> Ints:
    pool = np.flatnonzero(request.allowed)
    ranked = np.full((len(request.listeners), request.n), NONE, np.int32)
    for row, listener in zip(ranked, request.listeners, strict=True):
        known = [] if request.with_heard else heard.indices[slice(*heard.indptr[listener : listener + 2])]
        drawn = rng.choice(pool, min(len(pool), request.n + len(known)), replace=False)
        songs = drawn[~np.isin(drawn, known)][: request.n]
        row[: len(songs)] = songs
    return ranked


def rank_as_given(lists: dict[int, Ints], heard: sparse.csr_array, request: Request) -> Ints:
    """Someone's own lists, less what Segue's may not hold either. A song that no file names stays a miss."""

    def allowed(listener: int) -> Ints:
        songs: Ints = lists.get(listener, NO_SONGS)
        known = heard.indices[slice(*heard.indptr[listener : listener + 2])]
        is_allowed = request.allowed[songs] & (request.with_heard | ~np.isin(songs, known))
        return songs.compress((songs == NONE) | is_allowed)

    return as_ranked([allowed(listener)[: request.n] for listener in request.listeners.tolist()], request.n)
