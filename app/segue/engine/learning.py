"""Learning each recipe's blend from this installation's own plays, and scoring the result."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from segue.engine import examples, metrics, trials
from segue.engine.blend import Blend
from segue.engine.fitting import Example, fit_linear, fit_network
from segue.engine.inputs import NO_SONGS, Ints, Mask, Query
from segue.engine.log import Log, only
from segue.engine.ranking import recommend
from segue.engine.settings import SETTINGS
from segue.engine.signals.recipes import AGAIN, DISCOVER, NEXT
from segue.engine.snapshot import STARTING_BLENDS
from segue.engine.trials import Fit, Trial

_SETTINGS = SETTINGS.learning
_MOST_SCORED = 1600  # listeners
Quality = dict[str, Any]


class Lessons:
    """The examples of each recipe, and the trial that the result is scored on."""

    def __init__(self, log: Log, described: Mask, fit: Fit, rng: np.random.Generator) -> None:
        self.rng, self.crowd, self.alone = rng, len(log.keys) >= _SETTINGS.crowd, len(log.keys) == 1
        # Each example comes with whether it is of the plays that are scored.
        self.discover: list[tuple[bool, Example]] = []
        self.again: list[tuple[bool, Example]] = []
        self.next: list[Example] = []
        self.trial: Trial | None = None
        self.scored: Ints = NO_SONGS

        described = described & self.crowd  # a household has no plays to spare
        returning = _returning_listeners(log)
        by_time = returning >= (_SETTINGS.crowd if self.crowd else 1)
        if not by_time:
            for trial in trials.at_random(log, described, fit, rng):
                self._discover(trial, 1)
        cuts = trials.splits_needed(log, returning) if by_time else _SETTINGS.most_splits
        next_lists = _SETTINGS.next_lists if self.crowd else _SETTINGS.household_next_lists * cuts
        for cut, trial in enumerate(islice(trials.by_time(log, described, fit, rng), cuts)):
            importance = _SETTINGS.earlier_cut_keeps**cut
            if by_time:
                self._discover(trial, importance)
            self._again(trial, importance, _SETTINGS.again_songs // cuts)
            assert trial.later
            count = next_lists // cuts if by_time else next_lists
            self.next += examples.to_follow(trial, count, rng)
            if not by_time and (cut + 1) * len(trial.later.listeners) >= next_lists:
                break

    def _discover(self, trial: Trial, importance: float) -> None:
        listeners = trial.listeners[: _SETTINGS.lists]
        if self.trial is None:
            self.trial = trial
            self.scored = (
                listeners[: min(int(len(listeners) * _SETTINGS.scored), _MOST_SCORED)]
                if self.crowd
                else listeners
            )
        if self.crowd or trial.later:
            scored = self._scored_in(trial)
            for listener, example in examples.to_discover(trial, listeners, self.rng):
                self.discover.append((listener in scored, example._replace(importance=importance)))

    def _again(self, trial: Trial, importance: float, songs: int) -> None:
        scored = self._scored_in(trial)
        for listener, example in examples.to_play_again(trial, trial.listeners[: songs // 50], self.rng):
            self.again.append((listener in scored, example._replace(importance=importance)))
            if (songs := songs - len(example.played)) < 0:
                break

    def _scored_in(self, trial: Trial) -> set[int]:
        """A crowd is scored on some of its listeners, and a household on its latest plays."""
        return set(self.scored.tolist()) if self.crowd or trial is self.trial else set()

    def blends(self, *, with_scored: bool) -> dict[str, Blend]:
        discover, again = (
            [example for scored, example in lessons if with_scored or not scored]
            for lessons in (self.discover, self.again)
        )
        blends, weights = STARTING_BLENDS.copy(), SETTINGS.weights
        if self.crowd and len(discover) >= _SETTINGS.crowd:
            start, fixed = DISCOVER.weights(weights.crowd), DISCOVER.mask(weights.never_learned)
            blends[DISCOVER.name] = fit_network(discover, start, fixed, self.rng)
        elif discover and not self.crowd:
            unused = (DISCOVER.taste_columns | DISCOVER.mask(weights.unused_alone)) & self.alone
            start = DISCOVER.weights() * ~unused
            blends[DISCOVER.name] = fit_linear(discover, start, unused, SETTINGS.fitting.discover_ridge)
        if again:
            blends[AGAIN.name] = fit_linear(
                again, AGAIN.weights(), AGAIN.mask(()), SETTINGS.fitting.again_ridge
            )
        if with_scored and len(self.next) >= _SETTINGS.least_next_lists:
            blends[NEXT.name] = fit_network(self.next, NEXT.weights(weights.next), NEXT.mask(()), self.rng)
        return blends


def learn_blends(
    log: Log, described: Mask, fit: Fit, rng: np.random.Generator
) -> tuple[dict[str, Blend], Quality | None]:
    """The blends for these plays, and their score on plays that took no part in learning them."""
    lessons = Lessons(log, described, fit, rng)
    quality = lessons.trial and _score(lessons.trial, lessons.blends(with_scored=False), lessons.scored)
    return lessons.blends(with_scored=True), quality or None


def _returning_listeners(log: Log) -> int:
    """Those who play on both sides of the latest cut, or 0 if most of a crowd's plays have no time."""
    window, after = next(trials.cuts(log), (None, None))
    if window is None or after is None:
        return 0
    if len(log.keys) >= _SETTINGS.crowd and 2 * log.counts(np.ones_like(window)).nnz < log.plays.nnz:
        return 0
    before, later = log.without(after).plays, log.counts(window)
    return int(np.count_nonzero((np.diff(before.indptr) > 0) & (np.diff(later.indptr) > 0)))


def _score(trial: Trial, blends: dict[str, Blend], listeners: Ints) -> Quality | None:
    """NDCG beside `popular`, and for songs played again beside the listener's most played."""
    snapshot, at = replace(trial.snapshot, blends=blends), _SETTINGS.scored_at
    histories = [trial.past.history(listener) for listener in listeners.tolist()]
    held = only(trial.held[listeners], ~trial.thinned[trial.held[listeners].indices])
    again = held * (trial.past.plays[listeners] > 0)
    new = only(held - again, (held - again).data > 0)

    def ndcg(lists: list[Ints], wanted: Any) -> float:
        return round(float(np.nanmean(metrics.ndcg(metrics.as_ranked(lists, at), wanted))), 4)

    def lists(**options: Any) -> list[Ints]:
        query = Query(n=at, max_per_artist=0, pool=snapshot.pool(only=~trial.thinned), **options)
        return [snapshot.songs.recordings[recommend(snapshot, history, query).songs] for history in histories]

    if not new.nnz:
        return None
    quality = {"ndcg": ndcg(lists(), new), "popular_ndcg": ndcg(lists(strategy="popular"), new)}
    if again.count_nonzero():
        most_played = [history.songs[np.argsort(-history.plays, kind="stable")[:at]] for history in histories]
        quality |= {
            "again_ndcg": ndcg(lists(heard="only"), again),
            "most_played_ndcg": ndcg(most_played, again),
        }
    split = "time" if trial.later else "random"
    return quality | {"listeners": int(np.count_nonzero(np.diff(new.indptr))), "split": split}
