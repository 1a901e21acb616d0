"""Learning the blend: hide some plays and some whole songs, and see which signals find them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from app.engine import metrics
from app.engine.blend import Blend, fit_blend, fixed_blend
from app.engine.history import weigh
from app.engine.hybrid import SHORTLIST, Taste, shortlist
from app.engine.inputs import NONE, Floats, History, Ints, Mask, Query, Strategy
from app.engine.ranking import recommend
from app.engine.snapshot import Snapshot

_LISTENERS_TO_LEARN = 30
_LISTS = 8000  # to learn from; a smaller installation is split several times over
_MAX_SPLITS = 5
_PLAYS_HELD = 0.2
_SONGS_HIDDEN = 0.08
_HIDDEN_PLAYS_HELD = 0.8  # more examples of new songs, each weighted down to match
_CUT_SHORT = 0.1  # this share of the histories is cut to a few songs, to learn about newcomers
_MISSES_KEPT = 0.4
_SCORED = 0.2  # the share of the listeners on whom the blend is scored
_SCORED_AT = 20


class Split(NamedTuple):
    snapshot: Snapshot  # knows neither the held-out plays nor any play of the hidden songs
    listeners: Ints
    kept: sparse.csr_array  # a row for each of `listeners`
    held: sparse.csr_array


class Examples(NamedTuple):
    """Shortlisted songs, one a row."""

    listeners: Ints
    signals: Floats
    played: Mask
    weights: Floats


def learn_blend(
    plays: sparse.csr_array, fit: Callable[[sparse.csr_array], Snapshot], rng: np.random.Generator
) -> tuple[Blend, dict[str, float] | None]:
    """The blend for these plays, and its score on listeners who took no part in learning it."""
    parts = []
    for split in splits(plays, fit, rng):
        parts.append(examples(split, rng))
    if not parts:
        return fixed_blend(), None
    listeners, signals, played, weights = (np.concatenate(column) for column in zip(*parts, strict=True))
    if len(np.unique(listeners[played])) < _LISTENERS_TO_LEARN:
        return fixed_blend(), _score(split, fixed_blend(), np.arange(len(split.listeners)))
    scored = np.arange(int(len(split.listeners) * _SCORED))
    others = ~np.isin(listeners, split.listeners[scored])
    trial = fit_blend(signals[others], played[others], weights[others], fixed_blend(), rng)
    return fit_blend(signals, played, weights, fixed_blend(), rng), _score(split, trial, scored)


def splits(
    plays: sparse.csr_array, fit: Callable[[sparse.csr_array], Snapshot], rng: np.random.Generator
) -> Iterator[Split]:
    lengths = np.diff(plays.indptr)
    eligible = np.flatnonzero(lengths >= 2).astype(np.int32)
    if len(eligible) == 0:
        return
    for _ in range(
        1 if len(eligible) < _LISTENERS_TO_LEARN else min(-(-_LISTS // len(eligible)), _MAX_SPLITS)
    ):
        listeners = rng.permutation(eligible)[:_LISTS]
        sampled = np.zeros(len(lengths), np.bool_)
        sampled[listeners] = True
        hidden = rng.random(plays.shape[1]) < _SONGS_HIDDEN
        held = np.repeat(sampled, lengths)
        chances = np.where(hidden[plays.indices[held]], _HIDDEN_PLAYS_HELD, _PLAYS_HELD)
        held[held] = rng.random(len(chances)) < chances
        snapshot = fit(_only(plays, ~held & ~hidden[plays.indices]))
        held_out = _only(plays, held)[listeners]
        yield Split(snapshot, listeners, plays[listeners] - held_out, held_out)


def examples(split: Split, rng: np.random.Generator) -> Examples:
    """Shortlist songs for each listener as serving would, from all songs and from the new ones."""
    snapshot = split.snapshot
    new, everything = snapshot.pool(songs="new"), snapshot.everything
    parts = [
        (
            np.empty(0, np.int32),
            np.empty((0, len(snapshot.blend.linear)), np.float32),
            np.empty(0, np.bool_),
            np.empty(0, np.float32),
        )
    ]
    is_held = np.zeros(len(everything.allowed), np.bool_)
    for row, listener in enumerate(split.listeners):
        history, held = history_of(split.kept, row), history_of(split.held, row).songs
        if len(history.songs) == 0 or len(held) == 0:
            continue
        heard = history.songs
        if rng.random() < _CUT_SHORT:
            few = rng.permutation(len(heard))[: rng.integers(1, 4)]
            history = History.of(heard[few], history.plays[few])
        taste = Taste(*weigh(history)[:2])
        listed, signals = shortlist(snapshot, taste, everything, heard, SHORTLIST)
        more, more_signals = shortlist(snapshot, taste, new, np.append(heard, listed), SHORTLIST // 4)
        is_held[held] = True
        played = is_held[np.append(listed, more)]
        is_held[held] = False
        # Most candidates are misses, and a sample of them, weighted up, teaches as much.
        used = played | (rng.random(len(played)) < _MISSES_KEPT)
        hit = np.where(new.allowed[np.append(listed, more)], _PLAYS_HELD / _HIDDEN_PLAYS_HELD, 1)
        importance = np.where(played, hit, 1 / _MISSES_KEPT)[used].astype(np.float32)
        parts.append(
            (
                np.full(len(importance), listener),
                np.vstack((signals, more_signals))[used],
                played[used],
                importance,
            )
        )
    return Examples(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def history_of(plays: sparse.csr_array, listener: int) -> History:
    entries = slice(plays.indptr[listener], plays.indptr[listener + 1])
    return History.of(plays.indices[entries], plays.data[entries])


def _only(plays: sparse.csr_array, entries: Mask) -> sparse.csr_array:
    result = plays.copy()
    result.data *= entries
    result.eliminate_zeros()
    return result


def _score(split: Split, blend: Blend, rows: np.ndarray) -> dict[str, float] | None:
    """NDCG among the songs that have plays, since `popular` could never find the hidden ones."""
    snapshot = replace(split.snapshot, blend=blend)
    pool = snapshot.pool(songs="played")
    held = split.held[rows]
    held = _only(held, pool.allowed[held.indices])
    if held.nnz == 0:
        return None

    def ndcg(strategy: Strategy) -> float:
        ranked = np.full((len(rows), _SCORED_AT), NONE)
        query = Query(n=_SCORED_AT, strategy=strategy, pool=pool, max_per_artist=0)
        for place, row in enumerate(rows):
            songs = recommend(snapshot, history_of(split.kept, row), query).songs
            ranked[place, : len(songs)] = songs
        return round(float(np.nanmean(metrics.ndcg(ranked, held))), 4)

    listeners = int(np.count_nonzero(np.diff(held.indptr)))
    return {"ndcg": ndcg("hybrid"), "popular_ndcg": ndcg("popular"), "listeners": listeners}
