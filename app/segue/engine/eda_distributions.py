"""The two distributions that the EDAs estimate: how each starts, is sampled and learns.

A distribution's state has listeners on its first axis. A population is listeners x labels x individuals.
Arrays are NumPy's or torch's, through the namespace `xp`.
"""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

Array: TypeAlias = Any

POPULATION = 53
SELECTED = POPULATION // 2
MAX_GENERATIONS = 250

GRID = np.linspace(0.1, 0.9, 50)
"""The weights that the permutation EDA can give to a label."""


class Distribution(Protocol):
    tolerance: float
    """A population has converged when its selected half differs by less fitness than this, per like."""

    def start(self, mean_song: Array) -> Array:
        """The first state, given each listener's mean liked song."""

    def sample(self, state: Array, generation: int) -> Array:
        """Draw a population."""

    def learn(self, state: Array, selected: Array) -> Array:
        """The next state, given the better half of the population."""


def _strata(labels: int, seed: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Every generation's noise, shared by all listeners, as a Latin hypercube.

    For each label, an individual's uniform draw is (stratum + offset) / POPULATION. Covering the
    range evenly keeps so small a population from drifting.
    """
    rng = np.random.default_rng(seed)
    strata = np.tile(np.arange(POPULATION), (MAX_GENERATIONS, labels, 1))
    return rng.permuted(strata, axis=2), rng.uniform(0.01, 0.99, (MAX_GENERATIONS, labels, 1))


class Umda:
    """UMDA_c^G: an independent normal for each label. The state stacks means and deviations."""

    tolerance = 2e-4
    _FIRST_DEVIATION = 0.15
    _LEAST_WEIGHT = 1e-12  # keeps every cosine above 0, where its logarithm exists

    def __init__(self, xp: Any, device: str, *, labels: int, seed: int) -> None:
        strata, offsets = _strata(labels, seed)
        self._xp = xp
        self._noise = xp.asarray(ndtri((strata + offsets) / POPULATION), device=device)
        self._floor = xp.asarray(self._LEAST_WEIGHT, dtype=xp.float64, device=device)

    def start(self, mean_song: Array) -> Array:
        xp = self._xp
        mean = mean_song / xp.linalg.vector_norm(mean_song, axis=1, keepdims=True)
        return xp.stack((mean, xp.full_like(mean, self._FIRST_DEVIATION)), axis=2)

    def sample(self, state: Array, generation: int) -> Array:
        population = state[:, :, 1:] * self._noise[generation]
        population += state[:, :, :1]
        return self._xp.maximum(population, self._floor)

    def learn(self, state: Array, selected: Array) -> Array:
        xp = self._xp
        return xp.stack((xp.mean(selected, axis=2), xp.std(selected, axis=2, correction=1)), axis=2)


class Permutation:
    """A probability for each (label, weight) tuple. The state holds each label's cumulative ones."""

    _LEARNING_RATE = 0.3
    # A selected tuple lends this share of its count to each neighbouring weight. Without it, a weight
    # that chance removed early could never return.
    _SPREAD = 1 / 16

    def __init__(self, xp: Any, device: str, *, labels: int, seed: int) -> None:
        strata, offsets = _strata(labels, seed)
        self.tolerance = 0.02 / max(labels, 10)  # with more labels, each one moves the fitness less
        self._xp, self._device = xp, device
        self._places = xp.asarray(strata + POPULATION * np.arange(labels)[:, None], device=device)
        self._offsets = xp.asarray(offsets, device=device)
        self._grid = xp.asarray(GRID, device=device)
        # Turns counts into cumulative counts; the spread stops at the ends of the grid.
        ones = np.ones((len(GRID), len(GRID)))
        below, own, above = (np.triu(ones, diagonal) for diagonal in (-1, 0, 1))
        running = self._SPREAD * (below + above) + (1 - 2 * self._SPREAD) * own
        running[:, -1] = 1
        self._accumulate = xp.asarray(running, device=device)

    def start(self, mean_song: Array) -> Array:
        even = self._xp.asarray(np.arange(1, len(GRID) + 1) / len(GRID), device=self._device)
        return self._xp.broadcast_to(even, (*mean_song.shape, len(GRID)))

    def sample(self, state: Array, generation: int) -> Array:
        xp = self._xp
        # The draws are evenly spaced, so the first one past each tuple is found without a search.
        ends = xp.astype(state * POPULATION + self._offsets[generation], xp.int64)
        steps = xp.cumulative_sum(self._tally(ends, POPULATION + 1)[:, :, :POPULATION], axis=2)
        by_stratum = xp.reshape(self._grid[steps], (len(state), -1))
        return by_stratum[:, self._places[generation]]

    def learn(self, state: Array, selected: Array) -> Array:
        xp = self._xp
        steps = xp.astype((selected - GRID[0]) / (GRID[1] - GRID[0]) + 0.5, xp.int64)
        counts = xp.reshape(self._tally(steps, len(GRID)), (-1, len(GRID)))
        running = xp.reshape(xp.astype(counts, xp.float64) @ self._accumulate, state.shape)
        return state * (1 - self._LEARNING_RATE) + running * (self._LEARNING_RATE / SELECTED)

    def _tally(self, values: Array, size: int) -> Array:
        """For each listener and label, how many of its values are 0, 1, ... size - 1."""
        xp = self._xp
        listeners, labels, _ = values.shape
        cells = listeners * labels * size
        bases = xp.reshape(xp.arange(0, cells, size, device=self._device), (listeners, labels, 1))
        counts = xp.bincount(xp.reshape(values + bases, (-1,)), minlength=cells)
        return xp.reshape(counts, (listeners, labels, size))
