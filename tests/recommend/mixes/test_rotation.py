from collections import Counter
from itertools import pairwise

from more_itertools import sliding_window
from sqlalchemy import update

from segue.db.tables import listens
from segue.recommend.mixes.tables import mixes
from tests.harness.service import ok
from tests.recommend.mixes.library import (
    MIXES,
    add_songs,
    days_ago,
    ids,
    redrawn,
    some,
    songs_of,
    styled_songs,
)


def test_a_large_library_repeats_little_and_rests_skips(sqlite_service):
    service = sqlite_service
    add_songs(service, styled_songs(500))
    liked = {*some("jazz", 400), *some("dub", 300)}
    service.play("ana", *liked, at=days_ago(10))
    for day in range(1, 9):
        service.play("ana", *some("jazz", 30, step=4), at=days_ago(day))
    service.rebuild()
    draws = [songs_of(service, "daily")]
    service.play("ana", *draws[0][:20], ms_played=3000, at=days_ago(0))
    draws += [redrawn(service, "daily") for _ in range(16)]
    assert {(len(set(draw)), len(liked.intersection(draw))) for draw in draws} == {(50, 25)}
    assert max(len(set(first) & set(second)) for first, second in pairwise(draws)) <= 5
    for run in sliding_window(draws, 14):
        assert max(Counter(song for draw in run for song in draw).values()) <= 4
    assert not set(draws[0][:20]) & set().union(*draws[1:])

    # Even a handful of favourites keeps to the limits, and is spread over the draws.
    service.play("bo", *some("folk", 30, step=4), at=days_ago(1))
    draws = [ids(ok(service.post("/users/bo/mixes/daily/refresh"))) for _ in range(10)]
    assert max(Counter(song for draw in draws for song in draw).values()) <= 4
    assert all(len(draw) == 50 and set(draw) & set(some("folk", 30, step=4)) for draw in draws)


def test_a_small_library_cycles_through_what_is_liked(service):
    add_songs(service, styled_songs(100))
    liked = {*some("jazz", 50, step=2), *some("metal", 50, step=2)}
    service.play("ana", *liked, at=days_ago(5))
    service.play("ana", *["jazz-0"] * 80, at=days_ago(4))
    draws = [liked.intersection(redrawn(service, "daily")) for _ in range(6)]
    assert [len(draw) for draw in draws] == [25] * 6
    assert set().union(*draws[:4]) == liked


def test_a_skip_rests_for_weeks_unless_the_song_is_played_again(service):
    add_songs(service, styled_songs(4))
    service.play("ana", "jazz-0", "jazz-1", "jazz-2", at=days_ago(200))
    service.play("ana", "jazz-0", "jazz-1", ms_played=2000, at=days_ago(14))
    service.play("ana", "jazz-1", at=days_ago(13))
    ok(service.put(f"{MIXES}/rediscover", json={"query": {"not_played_for": 0}}))
    assert sorted(songs_of(service, "rediscover")) == ["jazz-1", "jazz-2"]
    service.sql(update(listens).values(at=listens.c.at - 20 * 86_400))
    assert "jazz-0" in redrawn(service, "rediscover")


def test_discover_rests_what_was_passed_over_and_a_discovery_returns(sqlite_service):
    service = sqlite_service
    add_songs(service, styled_songs(200))
    service.play("ana", *some("jazz", 150), *some("dub", 150), *some("folk", 200), at=days_ago(5))
    ok(service.put(f"{MIXES}/discover", json={"query": {"n": 100, "shuffle": 0}}))
    untried, tried = songs_of(service, "discover"), redrawn(service, "discover")
    assert set(untried) & set(tried)
    played = [tried[0]]
    service.play("ana", tried[0], at=days_ago(0))
    second = redrawn(service, "discover")
    assert not set(second) & set(tried)
    assert tried[0] in songs_of(service, "daily")
    for _ in range(3):
        played.append(songs_of(service, "discover")[0])
        service.play("ana", played[-1], at=days_ago(0))
        draw = redrawn(service, "discover")
        assert (len(draw), set(draw) & set(played)) == (100, set())


def test_rediscover_is_full_of_songs_played_only_once(sqlite_service):
    add_songs(sqlite_service, styled_songs(60))
    sqlite_service.play("ana", *some("jazz", 60), at=days_ago(120))
    sqlite_service.play("ana", *["dub-0"] * 300, at=days_ago(1))
    first, second = (set(redrawn(sqlite_service, "rediscover")) for _ in range(2))
    assert (len(first), len(second), first | second) == (50, 50, set(some("jazz", 60)))


def test_a_saved_mix_rotates_only_if_it_asks(sqlite_service):
    service = sqlite_service
    add_songs(service, styled_songs(20))
    service.play("ana", "jazz-0", at=days_ago(1))
    for rotate, shared in ((False, 10), (True, 0)):
        mix = ok(service.put(f"{MIXES}/mine", json={"query": {"n": 10, "heard": "any"}, "rotate": rotate}))
        assert len(set(ids(mix)) & set(redrawn(service, "mine"))) == shared

    # As they were saved before a definition could say.
    ok(service.put(f"{MIXES}/daily", json={"name": "Mine"}))
    service.sql(update(mixes).values(definition={"name": "Mine", "query": {"n": 10}}))
    rotates = {mix["id"]: mix["rotate"] for mix in service.items(MIXES) if mix["name"] == "Mine"}
    assert rotates == {"daily": True, "mine": False}
