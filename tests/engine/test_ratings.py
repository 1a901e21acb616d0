import math
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.engine.ratings import LIKED, rate_rows, ratings_from_counts


def by_definition(counts):
    played = [count for count in counts if count]
    if not played:
        return [0] * len(counts)
    total = sum(played)
    mean = Fraction(total, len(played))
    if sum((count - mean) ** 2 for count in played) / len(played) <= mean**2 / 4:
        return [3 if count else 0 for count in counts]
    shares = [
        (sum(other for other in played if other < count) + Fraction(count * played.count(count) + count, 2))
        / total
        for count in counts
    ]
    return [math.ceil(5 * share) for share in shares]


@pytest.mark.parametrize(
    ("counts", "ratings"),
    [
        ([40, 20, 12, 8, 6, 6, 3, 2, 1, 1, 1], [5, 3, 2, 2, 1, 1, 1, 1, 1, 1, 1]),
        ([1, 1, 1, 1, 6], [2, 2, 2, 2, 5]),
        ([3, 4, 4, 5], [3, 3, 3, 3]),
        ([1, 3], [3, 3]),  # std / mean is exactly 0.5
        ([10**17, 3 * 10**17], [3, 3]),
        ([10**17, 3 * 10**17 + 1], [2, 5]),  # a difference that floats cannot see
        ([0, 7], [0, 3]),
        ([], []),
    ],
)
def test_worked_examples(counts, ratings):
    assert ratings_from_counts(counts).tolist() == ratings


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(0, 6) | st.integers(0, 2**31) | st.integers(0, 2**63 - 1), max_size=8)))
def test_many_listeners_at_once_follow_the_definition(rows):
    counts = np.array([count for row in rows for count in row], dtype=np.int64)
    found = rate_rows(np.cumsum([0, *map(len, rows)]), counts)
    assert found.tolist() == [rating for row in rows for rating in by_definition(row)]


def test_an_explicit_rating_overrides_only_its_song():
    assert ratings_from_counts([1, 1, 1, 1, 6, 0], [0, 5, 0, 0, 1, 4]).tolist() == [2, 5, 2, 2, 1, 4]


@pytest.mark.parametrize("counts", [[1, -1], [1.5]])
def test_impossible_counts_are_refused(counts):
    with pytest.raises(ValueError, match="whole numbers"):
        ratings_from_counts(counts)


def test_agrees_with_the_study(shared_data):
    folder = shared_data / "thesis"
    plays = pl.read_csv(
        folder / "triplets.tsv", separator="\t", has_header=False, new_columns=["user", "song", "plays"]
    )
    rows = plays.join(pl.read_csv(folder / "ratings.csv"), on=["user", "song"]).sort("user")
    sizes = rows.group_by("user", maintain_order=True).len()["len"]
    ratings = rate_rows(np.cumsum([0, *sizes]), rows["plays"].to_numpy())
    assert np.bincount(ratings).tolist() == [0, 2037, 1321, 734, 370, 223]
    assert ((ratings >= LIKED) == (rows["rating"].to_numpy() >= LIKED)).mean() == pytest.approx(
        0.94, abs=0.005
    )
