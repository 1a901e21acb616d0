"""What every strategy must keep to, and the study's strategies against their definitions."""

from collections import Counter
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.engine import nearest, vectors
from segue.engine.colistening import neighbours
from segue.engine.inputs import NONE, Catalogue, History, Links, Pool, Query, Strategy
from segue.engine.kernels import strongest
from segue.engine.orders import by_score
from segue.engine.ranking import recommend
from segue.engine.ratings import LIKED, ratings_from_counts
from tests.engine.planted import built, history_of, plant

STRATEGIES = get_args(Strategy)[:5]  # the others rank by scores that the caller gives
WORLD = plant(artists=25, listeners=24)
SONGS = len(WORLD.scenes)
ARTISTS = np.where(np.arange(SONGS) % 9 == 0, NONE, WORLD.artists).astype(np.int32)
RECORDINGS = np.where(np.arange(SONGS) % 10 == 1, np.arange(SONGS) - 1, np.arange(SONGS))
PROFILE = np.linspace(0.1, 0.9, 10, dtype=np.float32)


@pytest.fixture(scope="module")
def snapshot():
    return built(
        replace(WORLD.catalogue(), artists=Links.of(ARTISTS), recordings=RECORDINGS + 1), WORLD.plays
    )


@pytest.fixture(scope="module")
def plain():
    return built(WORLD.catalogue(), WORLD.plays)


@settings(max_examples=150)
@given(
    strategy=st.sampled_from(STRATEGIES),
    listener=st.integers(0, 24),
    kept=st.sampled_from([0, 0.02, 0.3, 1]),
    sizes=st.lists(st.sampled_from([7, 20, 130, 500]), min_size=1, max_size=3),
    cap=st.integers(0, 3),
    heard=st.sampled_from(["no", "any", "only"]),
    shuffle=st.sampled_from([0, 0.7]),
)
def test_pages_are_full_and_hold_each_allowed_recording_once(
    snapshot, strategy, listener, kept, sizes, cap, heard, shuffle
):
    history = history_of(WORLD.plays, listener) if listener < 24 else History.of([])
    history.ratings[:2] = 1
    allowed = np.random.default_rng(listener).random(SONGS) < kept
    query = Query(
        strategy=strategy,
        pool=snapshot.pool(only=allowed),
        heard=heard,
        max_per_artist=cap,
        profile=PROFILE,
        shuffle=shuffle,
    )
    expected = allowed.copy()
    if heard == "only":
        expected &= np.isin(RECORDINGS, RECORDINGS[history.songs])
    expected &= ~np.isin(RECORDINGS, RECORDINGS[history.songs[: None if heard == "no" else 2]])

    served, pages, more = [], (), True
    while more:
        size = sizes[len(pages) % len(sizes)]
        page = recommend(snapshot, history, query._replace(n=size, earlier_pages=pages))
        more, pages = page.more, (*pages, size)
        assert len(page.songs) == size or not more
        assert shuffle or strategy == "popular" or page.fallback or (np.diff(page.scores) <= 0).all()
        served += page.songs.tolist()
    assert expected[served].all()
    assert sorted(RECORDINGS[served]) == sorted(set(RECORDINGS[expected]))
    assert not snapshot.marks.any()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_cap_holds_until_the_list_would_come_up_short(snapshot, strategy):
    history = history_of(WORLD.plays, 0)
    query = Query(strategy=strategy, profile=PROFILE, n=60, max_per_artist=1)
    artists = ARTISTS[recommend(snapshot, history, query).songs]
    assert max(Counter(artists[artists != NONE]).values()) == 1

    two_artists = snapshot.pool(only=np.isin(WORLD.artists, [98, 99]) & (ARTISTS != NONE))
    artists = ARTISTS[recommend(snapshot, history, query._replace(n=6, pool=two_artists)).songs]
    assert Counter(artists) == {98: 3, 99: 3}

    uncredited = query._replace(n=10, pool=snapshot.pool(only=ARTISTS == NONE))
    capped, free = (recommend(snapshot, history, uncredited._replace(max_per_artist=cap)) for cap in (1, 0))
    assert capped.songs.tolist() == free.songs.tolist()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_with_nothing_to_go_on_a_strategy_says_so(snapshot, strategy):
    ranking = recommend(snapshot, History.of([]), Query(strategy=strategy))
    assert len(ranking.songs) == 20
    assert ranking.fallback == (None if strategy == "popular" else "popular")
    empty = built(Catalogue(0))
    assert len(recommend(empty, History.of([]), Query(strategy=strategy)).songs) == 0


def test_shuffle_varies_with_its_seed_and_strays_by_its_amount(snapshot):
    def songs(**options):
        return recommend(snapshot, history_of(WORLD.plays, 0), Query(**options)).songs.tolist()

    assert songs(shuffle=0.5, seed=1) == songs(shuffle=0.5, seed=1) != songs(shuffle=0.5, seed=2)
    kept = [
        sum(len({*songs()} & {*songs(shuffle=amount, seed=seed)}) for seed in range(10))
        for amount in (0.1, 0.5, 1)
    ]
    assert 200 > kept[0] > kept[1] > kept[2] > 40


def unheard_by_score(scores, history):
    return [song for song in np.argsort(-scores, kind="stable") if song not in history.songs][:20]


def test_the_studys_lists_follow_their_definitions(plain):
    correlations = np.corrcoef(np.vstack((WORLD.genres, PROFILE)).astype(np.float64))
    np.fill_diagonal(correlations, -2)
    for listener in range(8):
        history = history_of(WORLD.plays, listener)
        content = np.zeros(SONGS)
        for liked in history.songs[ratings_from_counts(history.plays) >= LIKED]:
            nearest = np.argsort(-correlations[liked, :SONGS])[:30]
            content[nearest] += correlations[liked, nearest] / correlations[liked, nearest[0]]
        audience = (WORLD.plays > 0).sum(axis=0)
        for strategy, scores in (
            ("content", content),
            ("eda-umda", correlations[-1, :SONGS]),
            ("popular", audience),
        ):
            ranking = recommend(plain, history, Query(strategy=strategy, profile=PROFILE, max_per_artist=0))
            np.testing.assert_allclose(
                scores[ranking.songs], scores[unheard_by_score(scores, history)], atol=1e-5
            )


def test_a_constant_vector_correlates_zero_and_ties_break_by_row():
    genres = np.array([[1, 2, 3], [1, 1, 1], [3, 2, 1], [1, 2, 3], [0, 0, 0], [1, 2, 3]], np.float32)
    snapshot = built(Catalogue(6, genres=genres))
    ranking = recommend(snapshot, History.of([]), Query(strategy="eda-umda", profile=genres[0]))
    assert ranking.songs.tolist() == [0, 3, 5, 1, 2, 4]
    np.testing.assert_allclose(ranking.scores[:5], [1, 1, 1, 0, -1], atol=1e-6)


@given(st.lists(st.floats(-10, 1000, width=32, allow_subnormal=False), max_size=60), st.integers(0, 70))
def test_strongest_misses_nothing_clearly_larger(values, count):
    values = np.array(values, np.float32)
    places = strongest(values, count)
    assert len(set(places)) == len(places) == min(count, np.count_nonzero(values > 0))
    assert (values[places] > 0).all()
    if len(places):
        assert np.delete(values, places).max(initial=0) <= 1.13 * values[places].min()


def test_co_listening_cosines_are_exact():
    listening = (WORLD.plays > 0).astype(np.float32)
    closest, weights = neighbours(listening, 16, 40.0)
    gram = (listening.T @ listening).toarray()
    cosines = gram / np.sqrt(np.outer(gram.diagonal() + 1, gram.diagonal() + 1))
    songs, edges = np.nonzero(closest != NONE)
    assert len(songs) > 1000 and (closest[songs, edges] != songs).all()
    np.testing.assert_allclose(weights[songs, edges, 1], cosines[songs, closest[songs, edges]], rtol=1e-5)
    assert (weights >= 0).all() and weights[:, :, 0].any()


def test_the_approximate_index_finds_nearly_all_true_neighbours(monkeypatch):
    monkeypatch.setattr(nearest, "_EXACT_UP_TO", 2000)
    points = vectors.unit(np.random.default_rng(0).normal(size=(8000, 12)).astype(np.float32))
    found, _ = nearest.nearest(points, 32, above=0)
    exact = np.argsort(-points[1::40] @ points.T, axis=1)[:, 1:33]
    assert (
        np.mean([np.isin(true, near).mean() for true, near in zip(exact, found[1::40], strict=True)]) >= 0.95
    )


@pytest.mark.parametrize("levels", [1, 3, 500, 10**6])
@pytest.mark.parametrize("share", [0.01, 0.9])
def test_an_order_by_score_is_the_sorted_pool_however_many_songs_tie(levels, share):
    rng = np.random.default_rng(0)
    scores, allowed = rng.integers(levels, size=30_000).astype(np.float32), rng.random(30_000) < share
    rows = np.flatnonzero(allowed)
    batches = by_score(scores, Pool(allowed, rows, allowed), banned=rows[:5])
    expected = rows[5:][np.argsort(-scores[rows[5:]], kind="stable")]
    assert np.array_equal(np.concatenate([batch.songs for batch in batches]), expected)
