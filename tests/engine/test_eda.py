import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from benchmarks.profiles import fitness, grid_ceiling, likes_of, optimum, synthetic_listeners, unit
from segue.engine.eda import METHODS, fit_profiles
from segue.engine.eda_distributions import GRID, MAX_GENERATIONS

COUNTS = [1, 2, 3, 7, 8, 9, 31, 32, 32, 32, 33, 100, 700]
both_methods = pytest.mark.parametrize("method", METHODS)


@pytest.fixture(scope="module")
def listeners():
    return synthetic_listeners(COUNTS, songs=2000, seed=7)


@pytest.mark.parametrize("labels", [1, 2, 10, 40])
def test_umda_reaches_the_fixed_point_optimum(labels):
    liked, genres = synthetic_listeners(COUNTS, labels=labels, songs=2000, seed=labels)
    profiles = fit_profiles(liked, genres, method="umda")
    assert (profiles.weights >= 0).all()
    for listener, weights in enumerate(profiles.weights):
        assert unit(weights) @ optimum(likes_of(liked, genres, listener)[1]) > 0.999


def test_permutation_comes_within_a_percent_of_the_best_on_its_grid(listeners):
    profiles = fit_profiles(*listeners, method="permutation")
    assert np.isin(profiles.weights, GRID).all()
    for listener, found in enumerate(profiles.fitness):
        ceiling = grid_ceiling(*likes_of(*listeners, listener))
        assert ceiling - 0.01 * abs(ceiling) < found < ceiling + 1e-4


@both_methods
def test_fitness_is_that_of_the_weights_and_the_search_stops_early(listeners, method):
    profiles = fit_profiles(*listeners, method=method)
    expected = [fitness(weights, *likes_of(*listeners, i)) for i, weights in enumerate(profiles.weights)]
    np.testing.assert_allclose(profiles.fitness, expected)
    assert ((profiles.generations > 1) & (profiles.generations < MAX_GENERATIONS)).all()


@both_methods
def test_songs_with_no_genre_in_common_all_count(method):
    # For one-hot songs the best weights go as the square root of each genre's count.
    genres = np.eye(3)[[0] * 9 + [1]]
    weights = fit_profiles(sparse.csr_array(np.full((1, 10), 4)), genres, method=method).weights[0]
    assert weights[0] / weights[1] == pytest.approx(3, rel=0.15)
    assert weights[2] < weights[1] / 2


@both_methods
def test_a_profile_does_not_depend_on_its_batch(listeners, method):
    liked, genres = listeners
    together = fit_profiles(liked, genres, method=method)
    for listener in range(len(COUNTS)):
        alone = fit_profiles(liked[[listener]], genres, method=method)
        np.testing.assert_allclose(alone.weights[0], together.weights[listener], atol=1e-12)
        assert alone.generations[0] == together.generations[listener]


@both_methods
def test_torch_finds_the_same_profiles(listeners, method):
    pytest.importorskip("torch")
    expected = fit_profiles(*listeners, method=method)
    found = fit_profiles(*listeners, method=method, device="cpu:0")
    np.testing.assert_allclose(found.weights, expected.weights, atol=1e-9)
    np.testing.assert_allclose(found.fitness, expected.fitness)
    np.testing.assert_array_equal(found.generations, expected.generations)


@both_methods
def test_the_seed_chooses_the_noise(listeners, method):
    first, again, other = (fit_profiles(*listeners, method=method, seed=seed).weights for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@both_methods
def test_only_liked_songs_with_genres_count(method):
    genres = np.array([[0.9, 0.1], [0.1, 0.9], [0, 0]])
    ratings = sparse.csr_array(np.array([[3, 0, 0], [3, 2, 5], [0, 2, 5], [0, 0, 0]]))
    profiles = fit_profiles(ratings, genres, method=method)
    np.testing.assert_array_equal(profiles.weights[0], profiles.weights[1])
    assert profiles.fitness[0] == profiles.fitness[1]
    assert not profiles.weights[2:].any()
    assert not profiles.generations[2:].any()
    assert ratings.nnz == 6


@pytest.mark.parametrize("shape", [(0, 3), (2, 0)])
def test_nothing_to_fit(shape):
    profiles = fit_profiles(sparse.csr_array(shape), np.ones((shape[1], 4)), method="umda")
    np.testing.assert_array_equal(profiles.weights, np.zeros((shape[0], 4)))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -0.1])
def test_bad_genres_are_refused(bad):
    with pytest.raises(ValueError, match="finite and not negative"):
        fit_profiles(sparse.csr_array([[5]]), np.array([[0.5, bad]]), method="umda")


def test_one_long_history_does_not_swell_the_batch():
    liked, genres = synthetic_listeners([32] * 500 + [20_000], songs=2000)
    tracemalloc.start()
    fit_profiles(liked, genres, method="umda")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6  # padding everyone to 20,000 likes would take 800 MB for the songs alone
