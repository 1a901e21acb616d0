import numpy as np
import polars as pl
import pytest

from segue.admin.evaluation.protocols import evaluate_ranking, evaluate_study
from segue.admin.evaluation.splits import Split, split_at_random, split_by_time
from segue.core.errors import Invalid


def log_of(*rows):
    """Rows of user, song, plays and optionally a time."""
    return pl.DataFrame(
        [(user, song, plays, int(not plays), at[0] if at else 0) for user, song, plays, *at in rows],
        schema=["user", "song", "plays", "skips", "at"],
        orient="row",
    )


def in_row_order(split):
    def rank(request):
        ranked = np.full((len(request.listeners), request.n), -1)
        for row, listener in zip(ranked, request.listeners, strict=True):
            unheard = request.with_heard | (split.heard[[listener]].toarray()[0] == 0)
            songs = np.flatnonzero(request.allowed & unheard)[: request.n]
            row[: len(songs)] = songs
        return ranked

    return {"in order": rank}


def test_a_random_split_holds_out_whole_songs_of_each_listener():
    sizes = [1, 2, 5, 10, 100]
    log = log_of(*[(user, song, 1, at) for user, n in enumerate(sizes) for song in range(n) for at in (1, 2)])
    split = split_at_random(log, (5, 100), share=0.2, seed=0)
    assert np.diff(split.held_out.indptr).tolist() == [0, 0, 1, 2, 20]
    assert set(split.heard.data) == set(split.held_out.data) == {2}
    assert split.heard.nnz + split.held_out.nnz == sum(sizes)

    reordered = split_at_random(log.reverse(), (5, 100), share=0.2, seed=0)
    assert (reordered.held_out != split.held_out).nnz == 0
    assert (split_at_random(log, (5, 100), share=0.2, seed=1).held_out != split.held_out).nnz > 0
    assert np.diff(split_at_random(log, (5, 100), share=0.99, seed=0).heard.indptr).tolist() == [1] * 5


def test_a_split_by_time_never_learns_from_the_future():
    early = [(0, 0, 1, 10), (1, 1, 1, 20), (0, 3, 0, 30), (1, 4, 7)]
    late = [(0, 0, 1, 40), (0, 3, 1, 50), (1, 2, 0, 60)]
    split = split_by_time(log_of(*early, *late), (2, 5), share=0.5)
    assert split.heard.toarray().tolist() == [[1, 0, 0, 0, 0], [0, 1, 0, 0, 7]]
    # A replay and a skip are not finds; a song that was only skipped before is.
    assert split.held_out.toarray().tolist() == [[0, 0, 0, 1, 0], [0] * 5]


def test_a_split_by_time_needs_times():
    with pytest.raises(Invalid, match="no times"):
        split_by_time(log_of((0, 0, 3), (0, 1, 2)), (1, 2), share=0.2)


@pytest.mark.parametrize(
    ("among", "listeners", "songs", "ndcg"),
    [("all", 2, 4, (1 + 0) / 2), ("played", 1, 2, 1), ("new", 1, 2, 1 / np.log2(3))],
)
def test_ranking_is_averaged_over_listeners_with_something_to_find(among, listeners, songs, ndcg):
    split = Split(log_of((0, 0, 1), (1, 1, 1), (2, 0, 1)), log_of((0, 1, 1), (1, 3, 1)), (3, 4))
    report = evaluate_ranking(split, in_row_order, n=2, among=among)
    assert (report.listeners, report.songs) == (listeners, songs)
    found = report.strategies["in order"]["ndcg"]
    assert found.value == pytest.approx(ndcg)
    assert (found.interval is None) == (listeners == 1)


def test_a_large_log_is_sampled():
    split = Split(log_of((0, 0, 1)), log_of(*[(user, 1, 1) for user in range(50)]), (50, 2))
    assert evaluate_ranking(split, in_row_order, max_listeners=7).listeners == 7


def test_nothing_to_find_is_an_error():
    with pytest.raises(Invalid, match="Nothing to find"):
        evaluate_ranking(Split(log_of((0, 0, 1)), log_of((0, 0, 1)), (1, 2)), in_row_order)


def test_the_study_counts_only_a_listeners_own_held_out_songs():
    # Listener 0 knows songs 0 to 4, which fill their top five unless removed. They like song 5 but not 6.
    train = log_of(*[(0, song, 1) for song in range(5)])
    test = log_of((0, 5, 50), (0, 6, 1), *[(1, song, 1) for song in range(5)])
    report = evaluate_study([Split(train, test, (2, 7))], in_row_order)
    at_five = {row.training_songs: row.scores for row in report.rows if row.n == 5}
    assert at_five["kept"] == pytest.approx(
        {"precision": 1, "recall": 5 / 6, "f1": 10 / 11, "accuracy": 6 / 7}
    )
    assert at_five["removed"] == pytest.approx(
        {"precision": 6 / 7, "recall": 1, "f1": 12 / 13, "accuracy": 6 / 7}
    )
