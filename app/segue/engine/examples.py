"""Lists as serving would make them in a trial, with the songs that were then played."""

from collections.abc import Iterator

import numpy as np

from segue.engine.fitting import Example
from segue.engine.history import weigh, with_listens
from segue.engine.hybrid import first_size, session_taste
from segue.engine.inputs import NO_HISTORY, NO_SONGS, NONE, History, Ints, Longs, Mask
from segue.engine.settings import SETTINGS
from segue.engine.shortlists import Shortlists
from segue.engine.signals.base import Taste
from segue.engine.signals.popularity import Popularity
from segue.engine.signals.recipes import AGAIN, DISCOVER, NEXT
from segue.engine.trials import Trial

_SETTINGS = SETTINGS.learning
_LONGEST_AGAIN = 5000  # songs of one history, drawn at random


def to_discover(trial: Trial, listeners: Ints, rng: np.random.Generator) -> Iterator[tuple[int, Example]]:
    """Songs that are new to each listener: from the whole catalogue, and from its newest part."""
    snapshot = trial.snapshot
    everything, new = snapshot.everything, snapshot.pool(only=trial.thinned | ~snapshot.songs.played)
    unproven = np.minimum(snapshot.signals.of(Popularity).newness / SETTINGS.rerank.new_from, 1) ** 3
    miss_weights = 1 - (1 - _SETTINGS.unplayed_miss) * unproven * trial.spared
    for listener in listeners.tolist():
        history = trial.past.history(listener)
        known = history.songs
        if not snapshot.few_listeners and rng.random() < _SETTINGS.cut_short:
            few = np.sort(rng.permutation(np.flatnonzero(history.plays))[: rng.integers(1, 4)])
            history = History.of(known[few], history.plays[few], played_at=history.played_at[few])
        lists = Shortlists(snapshot, DISCOVER, Taste(*weigh(history)[:2], history), everything, known)
        songs = lists.take(size := first_size(snapshot, lists), everything.by_popularity)
        if snapshot.few_listeners:
            example = _whole(lists, songs, np.isin(songs, _held(trial, listener)))
        else:
            lists.free &= new.allowed
            songs = np.append(songs, lists.take(size // 2, new.by_popularity))
            played = _among(songs, _held(trial, listener), snapshot.marks)
            weights = np.where(
                played, np.where(trial.thinned[songs], trial.thinned_weight, 1), miss_weights[songs]
            )
            example = _sampled(lists, songs, played, weights, rng)
        if example:
            yield listener, example


def to_play_again(trial: Trial, listeners: Ints, rng: np.random.Generator) -> Iterator[tuple[int, Example]]:
    for listener in listeners.tolist():
        history = trial.past.history(listener)
        songs = rng.permutation(history.songs[history.plays > 0])[:_LONGEST_AGAIN]
        if (played := _among(songs, _held(trial, listener), trial.snapshot.marks)).any():
            taste = Taste(*weigh(history)[:2], history)
            if example := _whole(
                Shortlists(trial.snapshot, AGAIN, taste, trial.snapshot.everything, NO_SONGS), songs, played
            ):
                yield listener, example


def to_follow(trial: Trial, count: int, rng: np.random.Generator) -> Iterator[Example]:
    """The next song, from random points of the held-out sittings. Half of the lists know their listener."""
    assert trial.later
    snapshot, later, everything = trial.snapshot, trial.later, trial.snapshot.everything
    played = np.flatnonzero(~later.listens.skipped)
    sittings, songs = later.sittings[played], later.listens.songs[played]
    starts: Longs = np.searchsorted(sittings, sittings)
    past, listener = NO_HISTORY, NONE
    for place in np.sort(rng.permutation(np.flatnonzero(starts < np.arange(len(played))))[:count]).tolist():
        session, history, key = (
            songs[starts[place] : place][-SETTINGS.sequence.longest_session :],
            NO_HISTORY,
            NONE,
        )
        if rng.random() < 0.5:
            if listener != later.listeners[played[place]]:
                listener = int(later.listeners[played[place]])
                past = trial.past.history(listener)._replace(listens=NO_HISTORY.listens)
            since = later.listens.part(slice(np.searchsorted(later.listeners, listener), played[place]))
            history, key = with_listens(past, since, counted=False), int(later.keys[listener])
        lists = Shortlists(
            snapshot, NEXT, session_taste(snapshot, session, history, key), everything, NO_SONGS
        )
        listed = lists.take(first_size(snapshot, lists), everything.by_popularity)
        if example := _sampled(lists, listed, listed == songs[place], np.ones(len(listed)), rng):
            yield example


def _held(trial: Trial, listener: int) -> Ints:
    return np.asarray(trial.held.indices[slice(*trial.held.indptr[listener : listener + 2])])


def _among(songs: Ints, others: Ints, marks: Ints) -> Mask:
    marks[others] = 1
    found = marks[songs] > 0
    marks[others] = 0
    return found


def _whole(lists: Shortlists, songs: Ints, played: Mask) -> Example | None:
    if played.all() or not played.any():
        return None
    signals = lists.signals(songs)
    used = np.asarray(signals.any(axis=1))
    return Example(signals[used].T, played, np.ones(len(songs), np.float32), used)


def _sampled(
    lists: Shortlists, songs: Ints, played: Mask, weights: np.ndarray, rng: np.random.Generator
) -> Example | None:
    """The played songs, and a sample of the others that stands for them all."""
    hits = rng.permutation(np.flatnonzero(played))[: _SETTINGS.list_length // 2]
    misses = rng.permutation(np.flatnonzero(~played))[: _SETTINGS.list_length - len(hits)]
    places = np.append(hits, misses)
    example = _whole(lists, songs[places], played[places])
    if example:
        example.weights[:] = weights[places]
        example.weights[len(hits) :] *= np.count_nonzero(~played) / len(misses)
    return example
