"""Taste profiles by estimation of distribution: one population per listener, many listeners at once.

One loop serves both methods, on NumPy or on torch. Listeners share their noise and nothing else,
so a profile depends on neither its batch nor its device.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, TypeAlias

import numpy as np
from array_api_compat import to_device
from numpy.typing import NDArray
from scipy import sparse

from segue.engine.eda_distributions import (
    MAX_GENERATIONS,
    POPULATION,
    SELECTED,
    Array,
    Distribution,
    Permutation,
    Umda,
)
from segue.engine.ratings import LIKED

Method: TypeAlias = Literal["permutation", "umda"]
_DISTRIBUTIONS: dict[Method, Callable[..., Distribution]] = {"permutation": Permutation, "umda": Umda}
METHODS = tuple(_DISTRIBUTIONS)

# Cosines are multiplied in groups before the logarithm, which is the dearest step.
_GROUP = 8
# How many numbers a batch's working arrays hold: about a CPU's cache, or enough to keep a GPU busy.
_CPU_CELLS = 300_000
_GPU_CELLS = 60_000_000


@dataclass(frozen=True)
class Profiles:
    """One row per listener. A listener with no liked song that has genres gets zeros throughout."""

    weights: NDArray[np.float64]
    """Listeners x labels; only a row's direction matters."""
    fitness: NDArray[np.float64]
    generations: NDArray[np.int32]


def fit_profiles(
    liked: sparse.csr_array,
    genres: NDArray[np.floating],
    *,
    method: Method,
    seed: int = 0,
    device: str = "cpu",
) -> Profiles:
    """Find each listener's weights `p` that maximise the sum of log(rating * cos(p, song)) over likes.

    `liked` holds ratings, listeners x songs; those under `LIKED` are left out. `genres` is songs x
    labels, with a row of zeros for a song that has none. `device` is "cpu" for NumPy, or a torch
    device such as "cuda" or "cpu:0".
    """
    likes, songs = _usable_likes(liked, genres)
    listeners, labels = likes.shape[0], genres.shape[1]
    xp = import_module("array_api_compat.numpy" if device == "cpu" else "array_api_compat.torch")
    distribution = _DISTRIBUTIONS[method](xp, device, labels=labels, seed=seed)
    # Short rows are padded with a song of ones, whose share of the fitness is known and taken out.
    table = xp.asarray(np.vstack((songs, np.ones(labels))), device=device)

    profiles = Profiles(np.zeros((listeners, labels)), np.zeros(listeners), np.zeros(listeners, np.int32))
    counts = np.diff(likes.indptr)
    for rows, width in _batches(counts, labels, _CPU_CELLS if device.startswith("cpu") else _GPU_CELLS):
        real = np.arange(width) < counts[rows, None]
        places = (likes.indptr[rows, None] + np.arange(width))[real]
        columns = np.full(real.shape, len(songs))
        columns[real] = likes.indices[places]
        ratings = np.ones(real.shape)
        ratings[real] = likes.data[places]
        batch = table[xp.asarray(columns, device=device)]
        found = _evolve(
            xp, distribution, batch, xp.asarray(counts[rows, None], dtype=xp.float64, device=device)
        )
        weights, cosines, generations = (np.asarray(to_device(part, "cpu")) for part in found)
        profiles.weights[rows] = weights
        profiles.fitness[rows] = (np.log(ratings * cosines) * real).sum(axis=1)
        profiles.generations[rows] = generations
    return profiles


def _usable_likes(
    liked: sparse.csr_array, genres: NDArray[np.floating]
) -> tuple[sparse.csr_array, NDArray[np.float64]]:
    """The likes that have genres, renumbered over just the songs they name, and those as unit vectors."""
    used, columns = np.unique(liked.indices, return_inverse=True)
    songs = genres[used].astype(np.float64)
    if not np.isfinite(songs).all() or (songs < 0).any():
        raise ValueError("Genre vectors must be finite and not negative.")
    norms = np.linalg.norm(songs, axis=1)
    ratings = np.where((liked.data >= LIKED) & (norms[columns] > 0), liked.data, 0)
    likes = sparse.csr_array((ratings, columns, liked.indptr.copy()), shape=(liked.shape[0], len(used)))
    likes.eliminate_zeros()
    return likes, songs / np.where(norms > 0, norms, 1)[:, None]


def _batches(counts: NDArray[np.integer], labels: int, cells: int) -> Iterator[tuple[NDArray[np.intp], int]]:
    """Group listeners with about as many likes, so that a long history pads nobody else's."""
    step = np.maximum(_GROUP, 2 ** (np.frexp(counts)[1].clip(2) - 2))
    widths = -(-counts // step) * step
    for width in np.unique(widths[counts > 0]).tolist():
        rows = np.flatnonzero(widths == width)
        size = max(1, cells // (POPULATION * (width + labels)))
        for start in range(0, len(rows), size):
            yield rows[start : start + size], width


def _evolve(xp: Any, distribution: Distribution, songs: Array, counts: Array) -> tuple[Array, Array, Array]:
    """Evolve a batch, listeners x likes x labels: the best individuals, their cosines, the generations."""
    all_songs = songs
    state = distribution.start(xp.sum(songs, axis=1) - (songs.shape[1] - counts))
    active = xp.arange(len(songs), device=songs.device)
    best = xp.zeros_like(songs[:, 0])
    best_fitness = xp.full_like(counts[:, 0], -xp.inf)
    generations = xp.zeros_like(active)

    for generation in range(MAX_GENERATIONS):
        population = distribution.sample(state, generation)
        fitness = _fitness(xp, songs, counts, population)
        order = xp.argsort(-fitness, axis=1, stable=True)[:, :SELECTED]
        fitness = xp.take_along_axis(fitness, order, axis=1)
        selected = _take_individuals(xp, population, order)

        improved = fitness[:, 0] > best_fitness[active]
        best[active[improved]] = selected[improved, :, 0]
        best_fitness[active[improved]] = fitness[improved, 0]
        generations[active] = generation + 1

        state = distribution.learn(state, selected)
        going = fitness[:, 0] - fitness[:, -1] > distribution.tolerance
        if not xp.any(going):
            break
        if not xp.all(going):
            active, state, songs, counts = active[going], state[going], songs[going], counts[going]
    unit = best / xp.linalg.vector_norm(best, axis=1, keepdims=True)
    return best, (all_songs @ unit[:, :, None])[:, :, 0], generations


def _take_individuals(xp: Any, population: Array, order: Array) -> Array:
    """As `take_along_axis`, which takes three times as long."""
    flat = xp.reshape(population, (-1,))
    starts = xp.arange(0, len(flat), POPULATION, device=flat.device)
    return flat[xp.reshape(starts, (len(order), -1, 1)) + order[:, None, :]]


def _fitness(xp: Any, songs: Array, counts: Array, population: Array) -> Array:
    """Each individual's mean log cosine to the likes. Ratings only add a constant, so they are left out."""
    listeners, width, _ = songs.shape
    products = xp.prod(xp.reshape(songs @ population, (listeners, _GROUP, -1, POPULATION)), axis=1)
    total = xp.sum(xp.log(products), axis=1)
    padding = (width - counts) * xp.log(xp.sum(population, axis=1))
    length = xp.log(xp.sum(population * population, axis=1)) / 2
    # Rounded, so that individuals that tie on one device tie on every device.
    return xp.round(((total - padding) / counts - length) * 1e9) / 1e9
