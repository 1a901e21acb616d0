"""The protocols for held-out songs. They judge any ranker, so a peer is scored exactly as Segue is."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from segue.admin.evaluation.splits import Split
from segue.core.errors import Invalid
from segue.engine import metrics
from segue.engine.inputs import Ints, Mask, Songs
from segue.engine.ratings import LIKED, rate_matrix

STUDY_FOLDS = 10
STUDY_LENGTHS = (5, 10, 20)


class Request(NamedTuple):
    listeners: NDArray[np.intp]
    allowed: Mask  # (songs,)
    n: int
    with_heard: bool = False


Ranker: TypeAlias = Callable[[Request], Ints]
"""Answers with listeners x n songs, best first, and -1 where a list comes up short."""
Fit: TypeAlias = Callable[[Split], Mapping[str, Ranker]]
"""Learns from a split's training plays, and names its rankers."""


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float] | None
    """95%, by resampling listeners; None when there is only one."""


@dataclass(frozen=True)
class RankingReport:
    n: int
    listeners: int
    songs: int
    held_out: int
    strategies: dict[str, dict[str, Estimate]]

    @property
    def title(self) -> str:
        return f"{self.listeners:,} listeners, {self.held_out:,} held-out songs, {self.songs:,} songs ranked"

    @property
    def measures(self) -> dict[str, str]:
        return {
            "ndcg": f"NDCG@{self.n}",
            "recall": f"recall@{self.n}",
            "coverage": "coverage",
            "novelty": "novelty (bits)",
        }


@dataclass(frozen=True)
class TimeReport:
    protocol: str
    n: int
    listeners: int
    title: str
    measures: dict[str, str]
    """Each one's heading."""
    strategies: dict[str, dict[str, Estimate]]


@dataclass(frozen=True)
class StudyRow:
    strategy: str
    training_songs: str
    """Whether a listener's training songs were "kept" in the pool or "removed"."""
    n: int
    scores: dict[str, float]


@dataclass(frozen=True)
class StudyReport:
    folds: int
    rows: list[StudyRow]


def evaluate_ranking(
    split: Split,
    fit: Fit,
    *,
    n: int = 20,
    among: Songs = "all",
    max_listeners: int | None = None,
    seed: int = 0,
) -> RankingReport:
    """Segue's protocol: rank the catalogue less each listener's training songs."""
    audience = np.bincount(split.heard.indices, minlength=split.shape[1])
    allowed = {"all": audience >= 0, "played": audience > 0, "new": audience == 0}[among]
    held_out = sparse.csr_array(split.held_out.multiply(allowed))
    listeners = _listeners_to_score(held_out, max_listeners, seed)
    held_out, songs = held_out[listeners], int(allowed.sum())

    strategies = {}
    for name, ranker in fit(split).items():
        ranked = ranker(Request(listeners, allowed, n))
        spread = metrics.coverage_interval(ranked, songs, seed=seed) if len(ranked) > 1 else None
        strategies[name] = {
            "ndcg": mean_of(metrics.ndcg(ranked, held_out), seed),
            "recall": mean_of(metrics.recall(ranked, held_out), seed),
            "coverage": Estimate(metrics.coverage(ranked, songs), spread),
            "novelty": mean_of(metrics.novelty(ranked, audience, split.shape[0]), seed),
        }
    return RankingReport(n, len(listeners), songs, int(held_out.count_nonzero()), strategies)


def mean_of(values: NDArray[np.float64], seed: int) -> Estimate:
    values = np.nan_to_num(values)
    interval = metrics.bootstrap_interval(values, seed=seed) if len(values) > 1 else None
    return Estimate(float(values.mean()), interval)


def sampled(numbers: NDArray[np.intp], most: int | None, seed: int) -> NDArray[np.intp]:
    if most is None or len(numbers) <= most:
        return numbers
    return np.sort(np.random.default_rng(seed).choice(numbers, most, replace=False))


def rate_whole_log(split: Split) -> sparse.csr_array:
    """Ratings from training and test plays together, which is how the study decides what is liked."""
    return rate_matrix(split.heard + split.held_out)


def evaluate_study(
    folds: Iterable[Split],
    fit: Fit,
    *,
    rate: Callable[[Split], sparse.csr_array] = rate_whole_log,
    max_listeners: int | None = None,
    seed: int = 0,
) -> StudyReport:
    """The study's protocol: rank everyone's held-out songs, and judge each listener on their own."""
    scores: dict[tuple[str, str, int], list[dict[str, float]]] = defaultdict(list)
    count = 0
    for split in folds:
        count += 1
        pool = np.bincount(split.held_out.indices, minlength=split.shape[1]) > 0
        listeners = _listeners_to_score(split.held_out, max_listeners, seed)
        rows, songs = split.held_out[listeners].nonzero()
        liked = rate(split)[listeners[rows], songs] >= LIKED
        for name, ranker in fit(split).items():
            for training_songs in ("kept", "removed"):
                ranked = ranker(Request(listeners, pool, max(STUDY_LENGTHS), training_songs == "kept"))
                found = ranked[rows] == songs[:, None]
                for n in STUDY_LENGTHS:
                    fold = metrics.classification_scores(found[:, :n].any(axis=1), liked)
                    scores[name, training_songs, n].append(fold)
    return StudyReport(count, [StudyRow(*key, _average(each)) for key, each in scores.items()])


def _average(folds: list[dict[str, float]]) -> dict[str, float]:
    return {measure: float(np.mean([fold[measure] for fold in folds])) for measure in folds[0]}


def _listeners_to_score(held_out: sparse.csr_array, most: int | None, seed: int) -> NDArray[np.intp]:
    listeners = np.unique(held_out.nonzero()[0]).astype(np.intp)
    if not len(listeners):
        raise Invalid(
            "Nothing to find: no held-out song is both new to its listener and among the songs ranked. "
            "Hold out more with --test-share, or check --test and --among."
        )
    return sampled(listeners, most, seed)
