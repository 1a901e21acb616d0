from hypothesis import given
from hypothesis import strategies as st

from segue.library.listeners.pairing import find_echoes

SONG_S = 200


def count_distinct(reports, duration_s):
    return len(reports) - len(find_echoes(reports, duration_s))


@given(st.lists(st.integers(SONG_S, 2000), min_size=1, max_size=30), st.randoms())
def test_three_sources_of_the_same_listens_count_once(gaps, random):
    starts = [sum(gaps[:place]) for place in range(len(gaps))]
    reports = [(start, "exact") for start in starts]
    reports += [(start + SONG_S, "at its end") for start in starts]
    reports += [(start - start % 60, "to the minute") for start in starts]
    random.shuffle(reports)
    assert count_distinct(reports, SONG_S) == len(starts)


@given(st.lists(st.integers(0, 1000)))
def test_one_source_is_always_believed(times):
    assert count_distinct([(at, "only") for at in times], SONG_S) == len(times)


def test_listens_further_apart_than_the_song_and_a_minute_are_two():
    assert count_distinct([(0, "a"), (SONG_S + 60, "b")], SONG_S) == 1
    assert count_distinct([(0, "a"), (SONG_S + 61, "b")], SONG_S) == 2
