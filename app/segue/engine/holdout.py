"""Learning the blend: hide some plays and some whole songs, and see which signals find them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from segue.engine import metrics
from segue.engine.blend import SIGNALS, Blend, fixed_blend
from segue.engine.fitting import fit_blend
from segue.engine.history import weigh
from segue.engine.hybrid import SHORTLIST, Taste, shortlist
from segue.engine.inputs import NONE, Floats, History, Ints, Mask, Query, Strategy
from segue.engine.ranking import recommend
from segue.engine.snapshot import Snapshot

# Where there are plays to learn from, raw sound has to earn its weight.
START = fixed_blend(sound_neighbours=0.2, sound_taste=0.5, fine_taste=2, unplayed=0.5)

_LISTENERS_TO_LEARN = 30
_LISTS = 8000  # to learn from; a smaller installation is split several times over
_MAX_SPLITS = 10
_PLAYS_HELD = 0.2
_SONGS_HIDDEN = 0.08
_HIDDEN_PLAYS_HELD = 0.8  # more examples of new songs, each weighted down to match
_CUT_SHORT = 0.1  # this share of the histories is cut to a few songs, to learn about newcomers
_LIST_LENGTH = 96  # most candidates are misses, and a sample of them, weighted up, teaches as much
_SCORED = 0.2  # the share of the listeners on whom the blend is scored
_SCORED_AT = 20


class Split(NamedTuple):
    snapshot: Snapshot  # knows neither the held-out plays nor any play of the hidden songs
    listeners: Ints
    kept: sparse.csr_array  # a row for each of `listeners`
    held: sparse.csr_array


class Examples(NamedTuple):
    """A row for each list that holds a held-out song, as `fit_blend` takes them."""

    listeners: Ints
    songs: Ints
    signals: Floats
    played: Mask
    weights: Floats


def learn_blend(
    plays: sparse.csr_array,
    described: Mask,
    fit: Callable[[sparse.csr_array], Snapshot],
    rng: np.random.Generator,
) -> tuple[Blend, dict[str, float] | None]:
    """The blend for these plays, and its score on listeners who took no part in learning it."""
    parts = []
    for split in splits(plays, described, fit, rng):
        parts.append(examples(split, rng))
    if not parts:
        return fixed_blend(), None
    listeners, _, signals, played, weights = (np.concatenate(column) for column in zip(*parts, strict=True))
    if len(np.unique(listeners)) < _LISTENERS_TO_LEARN:
        return fixed_blend(), _score(split, fixed_blend(), np.arange(len(split.listeners)))
    scored = np.arange(int(len(split.listeners) * _SCORED))
    others = ~np.isin(listeners, split.listeners[scored])
    trial = fit_blend(signals[others], played[others], weights[others], START, rng)
    return fit_blend(signals, played, weights, START, rng), _score(split, trial, scored)


def splits(
    plays: sparse.csr_array,
    described: Mask,
    fit: Callable[[sparse.csr_array], Snapshot],
    rng: np.random.Generator,
) -> Iterator[Split]:
    """Only `described` songs, those with a sound or an artist, are hidden: nothing could find the others."""
    lengths = np.diff(plays.indptr)
    eligible = np.flatnonzero(lengths >= 2).astype(np.int32)
    if len(eligible) == 0:
        return
    count = min(math.ceil(_LISTS / len(eligible)), _MAX_SPLITS) if len(eligible) >= _LISTENERS_TO_LEARN else 1
    for _ in range(count):
        listeners = rng.permutation(eligible)[:_LISTS]
        sampled = np.zeros(len(lengths), np.bool_)
        sampled[listeners] = True
        hidden = described & (rng.random(plays.shape[1]) < _SONGS_HIDDEN)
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
    shape = len(split.listeners), _LIST_LENGTH
    signals = np.zeros((*shape, len(SIGNALS)), np.float32)
    songs, played, weights = np.zeros(shape, np.int32), np.zeros(shape, np.bool_), np.zeros(shape, np.float32)
    is_held = np.zeros(len(everything.allowed), np.bool_)
    for row in np.flatnonzero(np.diff(split.kept.indptr) * np.diff(split.held.indptr)).tolist():
        history, held = history_of(split.kept, row), history_of(split.held, row).songs
        heard = history.songs
        if rng.random() < _CUT_SHORT:
            few = rng.permutation(len(heard))[: rng.integers(1, 4)]
            history = History.of(heard[few], history.plays[few])
        taste = Taste(*weigh(history)[:2])
        usual, usual_signals = shortlist(snapshot, taste, everything, heard, SHORTLIST)
        extra, extra_signals = shortlist(snapshot, taste, new, np.append(heard, usual), SHORTLIST // 2)
        listed = np.append(usual, extra)
        is_held[held] = True
        is_hit = is_held[listed]
        is_held[held] = False
        hits = rng.permutation(np.flatnonzero(is_hit))[: _LIST_LENGTH // 2]
        misses = rng.permutation(np.flatnonzero(~is_hit))[: _LIST_LENGTH - len(hits)]
        used = np.append(hits, misses)
        songs[row, : len(used)] = listed[used]
        signals[row, : len(used)] = np.vstack((usual_signals, extra_signals))[used]
        played[row, : len(hits)] = True
        weights[row, : len(hits)] = np.where(new.allowed[listed[hits]], _PLAYS_HELD / _HIDDEN_PLAYS_HELD, 1)
        weights[row, len(hits) : len(used)] = np.count_nonzero(~is_hit) / max(len(misses), 1)
    useful = played.any(axis=1)
    return Examples(split.listeners[useful], songs[useful], signals[useful], played[useful], weights[useful])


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
