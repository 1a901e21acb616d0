"""Holding plays out, so that a rebuild can see which signals find them.

Where plays have times, later ones are held out. Otherwise they are drawn at random. With many listeners,
some songs also lose all or most of their plays, to stand for songs that are new.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from segue.engine.inputs import NO_LISTENS, NO_SONGS, Ints, Mask
from segue.engine.log import Log, only
from segue.engine.settings import SETTINGS
from segue.engine.snapshot import Snapshot

_SETTINGS = SETTINGS.learning
_MOST_PLAYS_FITTED = 10_000_000  # over all splits
Fit = Callable[[Log], Snapshot]


class Trial(NamedTuple):
    snapshot: Snapshot  # knows neither the held-out plays nor most plays of the thinned songs
    past: Log  # the histories to rank for
    held: sparse.csr_array  # listeners x songs
    listeners: Ints  # those with a history and a held-out play, in random order
    thinned: Mask  # (songs,)
    spared: Mask  # the described songs that are not thinned
    thinned_weight: float  # what a held-out play of one counts for
    later: Log | None  # by time, the held-out listens themselves


def at_random(log: Log, described: Mask, fit: Fit, rng: np.random.Generator) -> Iterator[Trial]:
    """Only `described` songs are thinned: nothing could find the others."""
    plays, lengths = log.plays, np.diff(log.plays.indptr)
    eligible = np.flatnonzero(lengths >= 2).astype(np.int32)
    if len(eligible) == 0:
        return
    for _ in range(splits_needed(log, len(eligible)) if len(eligible) >= _SETTINGS.crowd else 1):
        listeners = rng.permutation(eligible)[: _SETTINGS.lists]
        sampled = np.zeros(len(lengths), np.bool_)
        sampled[listeners] = True
        thinned = described & (rng.random(plays.shape[1]) < _SETTINGS.songs_thinned)
        held = np.repeat(sampled, lengths)
        chances = np.where(thinned[plays.indices[held]], _SETTINGS.thinned_plays_held, _SETTINGS.plays_held)
        held[held] = rng.random(len(chances)) < chances
        past = Log(only(plays, ~held), log.keys, NO_SONGS, NO_LISTENS)
        weight = _SETTINGS.plays_held / _SETTINGS.thinned_plays_held
        yield _trial(
            fit(_thin(past, thinned, rng)),
            past,
            only(plays, held),
            listeners,
            thinned,
            described,
            weight,
            None,
        )


def by_time(log: Log, described: Mask, fit: Fit, rng: np.random.Generator) -> Iterator[Trial]:
    """The latest cut first, and then ever earlier ones."""
    for window, after in cuts(log):
        past, held = log.without(after), log.counts(window)
        thinned = described & (rng.random(len(described)) < _SETTINGS.songs_thinned)
        listeners = rng.permutation(len(log.keys)).astype(np.int32)
        later = Log(held, log.keys, log.listeners[window], log.listens.part(window))
        yield _trial(fit(_thin(past, thinned, rng)), past, held, listeners, thinned, described, 1, later)


def cuts(log: Log) -> Iterator[tuple[Mask, Mask]]:
    """The listens just after each cut, and all those after it. A cut splits only the longest sittings."""
    total, (least, most) = len(log.listeners), _SETTINGS.window_per_listener
    if total < _SETTINGS.least_listens:
        return
    size = max(min(int(total * _SETTINGS.window), most * len(log.keys)), least)
    places = np.arange(total)
    firsts = places - (places - np.searchsorted(log.sittings, log.sittings)) % SETTINGS.sittings.longest
    order = np.argsort(log.listens.at[firsts], kind="stable")
    ranks = np.empty(total, np.int64)
    ranks[order] = places
    ranks = ranks[firsts]
    for start in range(total - size, total // 4, -size)[: _SETTINGS.most_splits]:
        yield (ranks >= start) & (ranks < start + size), ranks >= start


def splits_needed(log: Log, lists_each: int) -> int:
    """Each split fits every signal again, so a large log can afford few."""
    affordable = max(_MOST_PLAYS_FITTED // log.plays.nnz, 1)
    return min(math.ceil(_SETTINGS.lists / lists_each), _SETTINGS.most_splits, int(affordable))


def _trial(
    snapshot: Snapshot,
    past: Log,
    held: sparse.csr_array,
    listeners: Ints,
    thinned: Mask,
    described: Mask,
    weight: float,
    later: Log | None,
) -> Trial:
    usable = (np.diff(past.plays.indptr) > 0) & (np.diff(held.indptr) > 0)
    return Trial(
        snapshot, past, held, listeners[usable[listeners]], thinned, described & ~thinned, weight, later
    )


def _thin(log: Log, thinned: Mask, rng: np.random.Generator) -> Log:
    """Leave each thinned song no listeners, or a few."""
    if not thinned.any():
        return log
    plays = log.plays
    audience = np.bincount(plays.indices, minlength=len(thinned))
    keeps = np.where(thinned, rng.choice(_SETTINGS.thinned_to, len(thinned)) / np.maximum(audience, 1), 1)
    kept = only(plays, rng.random(plays.nnz, np.float32) < keeps.astype(np.float32)[plays.indices])
    heard = ~thinned[log.listens.songs]
    if not heard.all():
        heard[~heard] = kept[log.listeners[~heard], log.listens.songs[~heard]] > 0
    return replace(log, plays=kept, listeners=log.listeners[heard], listens=log.listens.part(heard))
