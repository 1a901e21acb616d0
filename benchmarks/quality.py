"""Ranking quality beside implicit's ALS and dense EASE: `python -m benchmarks.quality DATA [SET...]`.

The peers are tuned on the test set, which flatters them. Segue runs with its defaults.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

from benchmarks.study import study_folds
from segue.admin.evaluation.dataset import load_dataset
from segue.admin.evaluation.protocols import Request, evaluate_ranking, evaluate_study
from segue.admin.evaluation.splits import Split
from segue.admin.evaluation.strategies import fit_strategies
from segue.engine import metrics
from segue.engine.inputs import Catalogue

# For each column: its folder, songs table, test file, and the songs ranked.
SETS = {
    "lastfm-gtzan": ("lastfm-gtzan", "songs.csv", "test.tsv", "all"),
    "lastfm-2k": ("lastfm-2k", "songs.parquet", "test.tsv", "played"),
    "msd-10k": ("msd-10k", None, "test.tsv", "all"),
    "lastfm-2k-new": ("lastfm-2k", "songs.parquet", "test_new.tsv", "new"),
}
ALS_GRID = {
    "factors": (4, 8, 16, 32, 64, 128, 256),
    "regularization": (1, 10, 30, 100, 300),
    "alpha": (1, 3, 10, 30, 100),
}
EASE_GRID = {"penalty": (10, 30, 100, 300, 1000, 3000, 10_000, 30_000)}
WEIGHTINGS = {"binary": np.ones_like, "log": np.log1p}
# What --tune finds. The search takes far longer than the benchmark, so it is not run by default.
TUNED = {
    "lastfm-gtzan": {
        "als": {"weighting": "log", "factors": 32, "regularization": 100, "alpha": 10},
        "ease": {"weighting": "log", "penalty": 3000},
    },
    "lastfm-2k": {
        "als": {"weighting": "binary", "factors": 256, "regularization": 30, "alpha": 10},
        "ease": {"weighting": "log", "penalty": 3000},
    },
    "msd-10k": {
        "als": {"weighting": "binary", "factors": 256, "regularization": 100, "alpha": 100},
        "ease": {"weighting": "binary", "penalty": 30},
    },
}


def ranker_from(score, heard):
    """Rank by `score(listeners)`, a dense listeners x songs array."""

    def rank(request):
        lists = []
        for listeners in np.array_split(request.listeners, len(request.listeners) // 1000 + 1):
            scores = np.where(request.allowed, score(listeners), -np.inf)
            if not request.with_heard:
                scores[heard[listeners].nonzero()] = -np.inf
            best = np.argpartition(-scores, request.n, axis=1)[:, : request.n]
            best = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, axis=1)), axis=1)
            lists.append(np.where(np.take_along_axis(scores, best, axis=1) > -np.inf, best, -1))
        return np.vstack(lists)

    return rank


def weighted(plays, weighting):
    matrix = sparse.csr_matrix(plays, dtype=np.float32, copy=True)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    if weighting:
        matrix.data = WEIGHTINGS[weighting](matrix.data)
    return matrix


def als(plays, weighting=None, **settings):
    model = AlternatingLeastSquares(random_state=0, num_threads=1, use_gpu=False, **settings)
    model.fit(weighted(plays, weighting), show_progress=False)
    return ranker_from(lambda listeners: model.user_factors[listeners] @ model.item_factors.T, plays)


def ease(plays, weighting=None, *, penalty):
    matrix = weighted(plays, weighting)
    gram = (matrix.T @ matrix).toarray(order="F")
    gram[np.diag_indices_from(gram)] += penalty
    weights = linalg.inv(gram, overwrite_a=True, check_finite=False, assume_a="pos").T
    weights /= -weights.diagonal().copy()
    np.fill_diagonal(weights, 0)
    return ranker_from(lambda listeners: matrix[listeners] @ weights, plays)


def audio_cosine(plays, embeddings):
    """Mean cosine between a song and the listener's songs, on standardised embeddings."""
    vectors = np.zeros((plays.shape[1], embeddings.values.shape[1]), np.float32)
    standard = (embeddings.values - embeddings.values.mean(axis=0)) / (embeddings.values.std(axis=0) + 1e-9)
    vectors[embeddings.songs] = standard / np.linalg.norm(standard, axis=1, keepdims=True)
    tastes = weighted(plays, "binary") @ vectors
    return ranker_from(lambda listeners: tastes[listeners] @ vectors.T, plays)


def tune(peer, grid, split):
    """The best settings on the test set, found one setting at a time until none improves."""
    grid = {"weighting": tuple(WEIGHTINGS) if split.heard.max() > 1 else ("binary",), **grid}
    request = Request(np.unique(split.held_out.nonzero()[0]), np.ones(split.shape[1], bool), 20)
    scores = {}

    def score(settings):
        key = tuple(settings.values())
        if key not in scores:
            ranked = peer(split.heard, **settings)(request)
            scores[key] = metrics.ndcg(ranked, split.held_out[request.listeners]).mean()
        return scores[key]

    best, before = {name: values[(len(values) - 1) // 2] for name, values in grid.items()}, None
    while best != before:
        before = best
        # Strength and penalty trade against each other, so settings also move in pairs.
        for names in itertools.combinations(grid, 2):
            near = (_neighbours(grid[name], best[name]) for name in names)
            best = max(
                (best | dict(zip(names, pair, strict=True)) for pair in itertools.product(*near)), key=score
            )
    return best


def _neighbours(values, value):
    place = values.index(value)
    return values[max(place - 1, 0) : place + 2]


def score_set(data_folder, name, *, retune):
    folder, songs, test, among = SETS[name]
    folder = data_folder / folder
    data = load_dataset(folder / "train.tsv", test=folder / test, songs=songs and folder / songs, note=print)

    def fit(split):
        rankers = fit_strategies(split, catalogue=data.catalogue)
        for embeddings in data.catalogue.spaces.values():
            rankers["audio cosine"] = audio_cosine(split.heard, embeddings)
        if among == "new":
            return rankers
        tuned = TUNED.get(name)
        if retune:
            tuned = {"als": tune(als, ALS_GRID, split), "ease": tune(ease, EASE_GRID, split)}
            print(f"{name}: {tuned}", flush=True)
        return rankers | {
            "implicit ALS, default": als(split.heard),
            "implicit ALS, tuned": als(split.heard, **tuned["als"]),
            "dense EASE, tuned": ease(split.heard, **tuned["ease"]),
        }

    report = evaluate_ranking(Split(data.log, data.test, data.shape), fit, among=among)
    return {strategy: measures["ndcg"] for strategy, measures in report.strategies.items()}


def print_ranking(columns):
    print(f"\n| NDCG@20 | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name in dict.fromkeys(itertools.chain(*columns.values())):
        found = (column.get(name) for column in columns.values())
        cells = (f"{each.value:.3f} ±{np.ptp(each.interval) / 2:.3f}" if each else "" for each in found)
        print(f"| {name} | {' | '.join(cells)} |")
    peers = ("implicit", "dense", "audio")
    ratios = (
        column["hybrid"].value / max(each.value for name, each in column.items() if name.startswith(peers))
        for column in columns.values()
    )
    print(f"| hybrid / best peer | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |")


def print_study(data_folder):
    def fit(split):
        no_content = Catalogue(split.shape[1])
        return fit_strategies(split, catalogue=no_content) | {"dense EASE": ease(split.heard, penalty=1000)}

    folds = study_folds(data_folder / "thesis" / "ratings.csv")
    report = evaluate_study(folds, fit, rate=lambda split: split.held_out)
    print("\n| F1 at 5 / 10 / 20 | training songs kept | training songs removed |\n|---|---|---|")
    for name, rows in itertools.groupby(report.rows, lambda row: row.strategy):
        pools = itertools.groupby(rows, lambda row: row.training_songs)
        cells = (" / ".join(f"{row.scores['f1']:.3f}" for row in pool) for _, pool in pools)
        print(f"| {name} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(SETS)} and thesis; all by default")
    parser.add_argument("--tune", action="store_true", help="search the peers' settings again")
    options = parser.parse_args()
    wanted = options.sets or [*SETS, "thesis"]
    with threadpool_limits(1):
        names = [name for name in wanted if name != "thesis"]
        if names:
            print_ranking({name: score_set(options.data, name, retune=options.tune) for name in names})
        if "thesis" in wanted:
            print_study(options.data)


if __name__ == "__main__":
    main()
