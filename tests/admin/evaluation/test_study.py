"""The study's protocol on its own folds, against figures worked out independently of this code."""

import pytest

from benchmarks.study import study_folds
from segue.admin.evaluation.protocols import evaluate_study
from segue.admin.evaluation.strategies import fit_strategies
from segue.engine.inputs import Catalogue

F1_AT_5_10_20 = {
    ("random", "kept"): [0.020, 0.037, 0.069],
    ("random", "removed"): [0.022, 0.042, 0.080],
    ("popular", "kept"): [0.059, 0.089, 0.136],
    ("popular", "removed"): [0.081, 0.118, 0.176],
}


def test_the_baselines_score_as_expected(shared_data):
    folds = study_folds(shared_data / "thesis" / "ratings.csv")

    def fit(split):
        rankers = fit_strategies(split, catalogue=Catalogue(split.shape[1]))
        return {name: rankers[name] for name in ("popular", "random")}

    report = evaluate_study(folds, fit, rate=lambda split: split.held_out)
    for key, expected in F1_AT_5_10_20.items():
        found = [row.scores["f1"] for row in report.rows if (row.strategy, row.training_songs) == key]
        assert found == pytest.approx(expected, abs=0.015 if key[0] == "random" else 0.005)
