import time
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from segue.recommend.mixes.periods import due_at, end_of_period

ZONES = {
    "Berlin": "CET-1CEST,M3.5.0,M10.5.0/3",
    "Helsinki": "EET-2EEST,M3.5.0/3,M10.5.0/4",
    "Sydney": "AEST-10AEDT,M10.1.0,M4.1.0/3",
}
YEAR = datetime.fromisoformat("2026-01-01T00:00Z").timestamp()
DAY_S = 86_400


@pytest.fixture(params=ZONES)
def zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", ZONES[request.param])
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(("hours", "times"), [(24, 364), (168, 52)])
def test_a_mix_falls_due_once_a_period_all_year(zone, hours, times):
    ends = {end_of_period(YEAR + half_hour * 1800, hours) for half_hour in range(364 * 48)}
    assert len(ends) == times + 1
    for local in map(time.localtime, ends):
        assert (local.tm_hour, local.tm_min) == (4, 0)
        assert hours == 24 or local.tm_wday == 0


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(st.floats(0.01, 200), st.sampled_from([87, 93, 275, 297]))
def test_a_period_ends_later_than_it_began_when_the_clocks_change(zone, hours, day):
    for moment in range(int(YEAR + (day - 1) * DAY_S), int(YEAR + (day + 1) * DAY_S), 600):
        assert moment < end_of_period(moment, hours) <= moment + (hours + 1) * 3600 + 1


def test_a_clock_set_back_neither_stops_a_mix_nor_repeats_its_refresh():
    morning = end_of_period(YEAR, 24)
    assert due_at(morning + 60, 24, now=morning - 60) == morning + DAY_S
    assert due_at(morning + 30 * DAY_S, 24, now=morning) == morning
