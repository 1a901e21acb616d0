"""Measures of ranked lists.

`ranked` is always listeners x k song indices, best first, with -1 where a list came up short.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_RESAMPLES = 1000


def as_ranked(lists: Sequence[NDArray[np.int32]], length: int) -> NDArray[np.int32]:
    ranked = np.full((len(lists), length), -1, np.int32)
    for row, songs in zip(ranked, lists, strict=True):
        row[: len(songs)] = songs
    return ranked


def hits(ranked: NDArray[np.integer], held_out: sparse.csr_array) -> NDArray[np.bool_]:
    """Mark the ranked songs that are nonzero in `held_out`, listeners x songs."""
    listeners, songs = held_out.nonzero()
    width = np.int64(held_out.shape[1])
    listed = np.arange(len(ranked))[:, None] * width + ranked
    return np.isin(listed, listeners * width + songs) & (ranked >= 0)


def ndcg(ranked: NDArray[np.integer], held_out: sparse.csr_array) -> NDArray[np.float64]:
    """Binary NDCG@k of each listener; NaN for one with nothing held out."""
    gains = 1 / np.log2(np.arange(ranked.shape[1]) + 2)
    ideal = np.concatenate(([np.nan], np.cumsum(gains)))
    return np.asarray(hits(ranked, held_out) @ gains / ideal[_reachable(ranked, held_out)])


def recall(ranked: NDArray[np.integer], held_out: sparse.csr_array) -> NDArray[np.float64]:
    """Each listener's hits over the most that k places could hold; NaN for one with nothing held out."""
    reachable = _reachable(ranked, held_out)
    return np.asarray(hits(ranked, held_out).sum(axis=1) / np.where(reachable > 0, reachable, np.nan))


def _reachable(ranked: NDArray[np.integer], held_out: sparse.csr_array) -> NDArray[np.int64]:
    return np.minimum(np.bincount(held_out.nonzero()[0], minlength=len(ranked)), ranked.shape[1])


def coverage(ranked: NDArray[np.integer], songs: int) -> float:
    """The share of a catalogue of `songs` songs that appears in at least one list."""
    return float(np.count_nonzero(np.bincount(ranked[ranked >= 0])) / songs)


def novelty(ranked: NDArray[np.integer], audience: NDArray[Any], listeners: int) -> NDArray[np.float64]:
    """Each list's mean surprise in bits, -log2 of the share of listeners who know a song; NaN if empty.

    `audience` counts each song's listeners. One is added to it, so an unplayed song stays finite.
    """
    surprise = -np.log2((audience + 1) / (listeners + 1))
    listed = ranked >= 0
    lengths = listed.sum(axis=1)
    return np.asarray((surprise[ranked] * listed).sum(axis=1) / np.where(lengths > 0, lengths, np.nan))


def bootstrap_interval(values: NDArray[np.float64], *, seed: int = 0) -> tuple[float, float]:
    """The 95% percentile interval of the mean of `values`, one per listener."""
    rng = np.random.default_rng(seed)
    means = [values[rng.integers(len(values), size=len(values))].mean() for _ in range(_RESAMPLES)]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def coverage_interval(ranked: NDArray[np.integer], songs: int, *, seed: int = 0) -> tuple[float, float]:
    """A 95% interval of `coverage`. A resample repeats lists and so covers less: only its spread is used."""
    rng = np.random.default_rng(seed)
    resamples = (ranked[rng.integers(len(ranked), size=len(ranked))] for _ in range(_RESAMPLES // 5))
    found = np.array([coverage(resample, songs) for resample in resamples])
    low, high = np.clip(np.percentile(found - found.mean(), [2.5, 97.5]) + coverage(ranked, songs), 0, 1)
    return float(low), float(high)


def classification_scores(recommended: NDArray[np.bool_], liked: NDArray[np.bool_]) -> dict[str, float]:
    """Micro precision, recall, F1 and accuracy over held-out songs, liked being positive."""
    right = int((recommended & liked).sum())
    offered, wanted = int(recommended.sum()), int(liked.sum())
    return {
        "precision": right / max(offered, 1),
        "recall": right / max(wanted, 1),
        "f1": 2 * right / max(offered + wanted, 1),
        "accuracy": float((recommended == liked).mean()),
    }
