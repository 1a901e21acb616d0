"""Speed and accuracy of the two EDAs: `python -m benchmarks.profiles [--device cuda]`."""

import argparse
import time

import numpy as np
from scipy import optimize, sparse
from threadpoolctl import threadpool_limits

from segue.engine.eda import METHODS, fit_profiles
from segue.engine.eda_distributions import GRID

SONGS = 50_000
LABELS = 10
CHECKED = 200


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def synthetic_listeners(like_counts, *, labels=LABELS, songs=SONGS, seed=0):
    """Ratings and genre vectors: softmax outputs with one clear genre, and listeners who favour a few."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 1.5, (songs, labels))
    logits[np.arange(songs), np.arange(songs) % labels] += rng.uniform(2, 8, songs)
    genres = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    per_genre = rng.multinomial(like_counts, rng.dirichlet(np.full(labels, 0.3), len(like_counts)))
    genre = np.repeat(np.tile(np.arange(labels), len(like_counts)), per_genre.ravel())
    columns = rng.integers(songs // labels, size=len(genre)) * labels + genre
    indptr = np.concatenate(([0], np.cumsum(like_counts)))
    ratings = rng.integers(3, 6, len(columns))
    return sparse.csr_array((ratings, columns, indptr), shape=(len(like_counts), songs)), genres


def likes_of(liked, genres, listener):
    """One listener's ratings and unit song vectors."""
    row = slice(*liked.indptr[listener : listener + 2])
    return liked.data[row], unit(genres[liked.indices[row]])


def fitness(weights, ratings, songs):
    return np.log(ratings * (songs @ unit(weights))).sum()


def optimum(songs):
    """The best direction of all, by fixed-point iteration."""
    weights = unit(songs.mean(axis=0))
    for _ in range(100):
        weights = unit(weights + (songs / (songs @ weights)[:, None]).mean(axis=0))
    return weights


def grid_ceiling(ratings, songs):
    """The best fitness with any weights in the grid's range, which no point of the grid can exceed."""
    start = optimum(songs)
    return -optimize.minimize(
        lambda weights: -fitness(weights, ratings, songs),
        np.clip(start / start.max() * GRID[-1], GRID[0], GRID[-1]),
        bounds=[(GRID[0], GRID[-1])] * len(start),
    ).fun


def timed(liked, genres, method, device):
    started = time.perf_counter()
    profiles = fit_profiles(liked, genres, method=method, device=device)
    return profiles, time.perf_counter() - started


def accuracy(profiles, liked, genres, method):
    likes = [likes_of(liked, genres, listener) for listener in range(CHECKED)]
    if method == "umda":
        cosines = [unit(profiles.weights[i]) @ optimum(songs) for i, (_, songs) in enumerate(likes)]
        return f"cosine to the optimum: mean {np.mean(cosines):.5f}, worst {min(cosines):.5f}"
    ceilings = np.array([grid_ceiling(*each) for each in likes])
    gaps = (ceilings - profiles.fitness[:CHECKED]) / np.abs(ceilings)
    return f"short of the grid's best fitness: mean {gaps.mean():.2%}, worst {gaps.max():.2%}"


def report_cpu(listeners):
    liked, genres = synthetic_listeners([32] * listeners)
    with_collector, _ = synthetic_listeners([32] * listeners + [20_000])
    print("| method | listeners a second | times one at a time | with 20,000 likes added | accuracy |")
    print("|---|---|---|---|---|")
    for method in METHODS:
        alone = np.mean([timed(liked[[i]], genres, method, "cpu")[1] for i in range(50)])
        profiles, seconds = timed(liked, genres, method, "cpu")
        longer = timed(with_collector, genres, method, "cpu")[1]
        print(
            f"| {method} | {listeners / seconds:,.0f} | {alone * listeners / seconds:.1f} "
            f"| {longer / seconds:.2f} of the time | {accuracy(profiles, liked, genres, method)} |"
        )


def report_device(device, listeners, compared):
    mixed = np.random.default_rng(0).lognormal(3, 1, listeners).astype(int) + 1
    print(f"\n| method | likes | {listeners:,} listeners on {device} | times one core | same as the CPU's |")
    print("|---|---|---|---|---|")
    for name, counts in (("32", [32] * listeners), (f"1 to {mixed.max():,}", mixed)):
        liked, genres = synthetic_listeners(counts)
        for method in METHODS:
            expected, cpu_seconds = timed(liked[:compared], genres, method, "cpu")
            timed(liked[:100], genres, method, device)  # loads the kernels
            profiles, seconds = timed(liked, genres, method, device)
            difference = np.abs(profiles.weights[:compared] - expected.weights).max(axis=1)
            print(
                f"| {method} | {name} | {seconds:.2f} s | {cpu_seconds / compared * listeners / seconds:.1f} "
                f"| {(difference < 1e-9).sum():,} of {compared:,} |"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listeners", type=int, default=10_000, help="how many to fit on one core")
    parser.add_argument("--device", help="also run on this torch device and compare with the CPU")
    parser.add_argument("--device-listeners", type=int, default=100_000)
    options = parser.parse_args()
    with threadpool_limits(1):
        report_cpu(options.listeners)
        if options.device:
            report_device(options.device, options.device_listeners, options.listeners)


if __name__ == "__main__":
    main()
