from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from segue.engine.flow import Traits, flowing_order
from segue.engine.vectors import unit


def traits(count, **known):
    unknown = np.full(count, np.nan, np.float32)
    return Traits(np.zeros((count, 2)), np.full((count, 1), -1), unknown, unknown)._replace(**known)


@pytest.mark.parametrize("trait", ["vectors", "bpm", "energy"])
def test_each_trait_alone_gives_a_gradual_order(trait):
    levels = np.append(0, np.random.default_rng(0).permutation(np.arange(1, 12))) / 12
    values = {"vectors": np.c_[np.cos(levels), np.sin(levels)], "bpm": 100 + 30 * levels, "energy": levels}
    assert (np.diff(levels[flowing_order(traits(12, **{trait: values[trait]}))]) > 0).all()


def test_songs_of_which_nothing_is_known_stay_as_they_came():
    assert flowing_order(traits(9)).tolist() == list(range(9))


@given(st.integers(0, 1000), st.integers(0, 60))
def test_artists_who_sound_alike_are_still_kept_apart(seed, count):
    rng = np.random.default_rng(seed)
    artists = np.c_[np.arange(count) % 8, np.where(np.arange(count) == 9, 0, -1)]
    vectors = unit(rng.normal(size=(8, 5))[artists[:, 0]] + 0.1 * rng.normal(size=(count, 5)))
    order = flowing_order(traits(count, vectors=vectors, artists=artists))
    assert sorted(order) == list(range(count))
    assert all(set(artists[first]) & set(artists[second]) <= {-1} for first, second in pairwise(order))
