import numpy as np
import pytest
from scipy import sparse

from segue.engine import metrics

HELD_OUT = sparse.csr_array(np.array([[1, 0, 0, 0, 9], [1, 1, 1, 1, 0], [0, 0, 0, 0, 0], [0, 1, 0, 0, 0]]))
RANKED = np.array([[1, 4, 2], [0, -1, -1], [0, 1, 2], [-1, -1, -1]])


def test_padding_is_never_a_hit():
    # Read as an index, -1 in the second list would be the first listener's last song.
    assert metrics.hits(RANKED, HELD_OUT).tolist()[1] == [True, False, False]


def test_ndcg():
    second = 1 / np.log2(3)
    expected = [second / (1 + second), 1 / (1.5 + second), np.nan, 0]
    np.testing.assert_allclose(metrics.ndcg(RANKED, HELD_OUT), expected)


def test_recall_counts_at_most_the_places_in_the_list():
    np.testing.assert_allclose(metrics.recall(RANKED, HELD_OUT), [1 / 2, 1 / 3, np.nan, 0])


def test_coverage():
    assert metrics.coverage(RANKED, 5) == 0.8


def test_novelty_is_mean_surprise():
    audience = np.array([7, 3, 1, 0, 0])
    np.testing.assert_allclose(metrics.novelty(RANKED, audience, 7), [2, 0, 1, np.nan])


def test_the_bootstrap_matches_the_normal_interval():
    values = np.random.default_rng(0).normal(size=2500)
    low, high = metrics.bootstrap_interval(values)
    assert (low + high) / 2 == pytest.approx(values.mean(), abs=0.005)
    assert high - low == pytest.approx(2 * 1.96 / 50, rel=0.1)


def test_classification_scores():
    recommended = np.array([1, 1, 0, 0, 0, 0], dtype=bool)
    liked = np.array([1, 0, 1, 1, 1, 0], dtype=bool)
    assert metrics.classification_scores(recommended, liked) == pytest.approx(
        {"precision": 1 / 2, "recall": 1 / 4, "f1": 1 / 3, "accuracy": 1 / 3}
    )


def test_the_coverage_interval_surrounds_the_estimate():
    ranked = np.random.default_rng(0).integers(5000, size=(200, 10))
    low, high = metrics.coverage_interval(ranked, 5000)
    assert low < metrics.coverage(ranked, 5000) < high < low + 0.1
