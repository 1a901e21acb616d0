import numpy as np
import pytest

from segue.recommend.placements.definitions import Known
from segue.recommend.placements.rates import Rate, find_winner

TRIALS = 1000


def sample(rng, listeners, rate):
    """A few listeners see most of the lists, and some play far more readily than others."""
    lists = np.ceil(rng.lognormal(1.5, 1, listeners)).astype(np.int64)
    return Rate.of(lists, rng.poisson(lists * rng.gamma(1, rate, listeners)))


@pytest.mark.parametrize(("variants", "listeners"), [(2, 20), (2, 300), (4, 100)])
def test_equal_variants_have_a_winner_no_more_often_than_chance_allows(variants, listeners):
    rng = np.random.default_rng(0)
    found = [
        find_winner({str(n): sample(rng, listeners, 0.3) for n in range(variants)}) for _ in range(TRIALS)
    ]
    # 5%, and two standard errors of so many trials.
    assert sum(map(bool, found)) / TRIALS <= 0.064


def test_a_planted_difference_is_found():
    rng = np.random.default_rng(0)
    found = [find_winner({"a": sample(rng, 1000, 0.3), "b": sample(rng, 1000, 0.4)}) for _ in range(100)]
    assert (found.count("b") >= 90, found.count("a")) == (True, 0)


def test_the_interval_holds_the_true_rate():
    rng = np.random.default_rng(0)
    intervals = [sample(rng, 200, 0.3).interval() for _ in range(TRIALS)]
    assert 0.93 <= np.mean([low <= 0.3 <= high for low, high in intervals]) <= 0.97


def test_few_listeners_prove_nothing_however_many_lists_they_see():
    many = np.full(3, 10_000)
    always, never = Rate.of(many, many), Rate.of(many, many * 0)
    assert find_winner({"a": always, "b": never}) is None
    assert never.interval()[1] > 1
    assert Rate.of(many[:1], many[:1]).interval() is None


def test_variants_take_their_shares_and_a_change_moves_only_those_that_it_must():
    def split(name="home", **shares):
        known = Known.of(
            name, {"variants": [{"name": name, "share": share} for name, share in shares.items()]}
        )
        return np.array([known.variant_for(f"u{n}") for n in range(4000)])

    before = split(a=0.1, b=0.6)
    assert [np.mean(before == name) for name in ("a", "b", "default")] == pytest.approx(
        [0.1, 0.6, 0.3], abs=0.03
    )
    assert (split(b=0.6, a=0.1) == before).all()
    assert (split(a=0.5)[split(a=0.1) == "a"] == "a").all()
    assert np.mean(split("autoplay", a=0.5) == split(a=0.5)) == pytest.approx(0.5, abs=0.03)
