"""Sessions, skips, radio, trending and newest, through the API."""

import time

import pytest

from tests.harness.service import ok, refusal

RING = [f"r{number}" for number in range(12)]


def ids(reply):
    return [item["id"] for item in reply["items"]]


def posted(service, **body):
    return ok(service.post("/recommendations", json=body))


def play_in_order(service, user, songs, *, ago=0, **fields):
    start = time.time() - ago - 200 * len(songs)
    plays = [
        {"user": user, "song": song, "at": start + 200 * turn, **fields} for turn, song in enumerate(songs, 1)
    ]
    ok(service.post("/plays", json={"plays": plays}))


def test_next_and_session_follow_the_order_of_play(service):
    for start in range(12):
        play_in_order(service, f"u{start}", (RING * 2)[start : start + 5], ago=86_400)
    service.rebuild()
    assert ids(posted(service, session=["r8", "r2", "r3"]))[0] == "r4"
    assert "r4" not in ids(posted(service, session=["r2", "r3"], skipped=["r4"]))
    assert ids(posted(service, session=["r4", "r2", "r3"], repeats=True))[0] == "r4"
    assert posted(service, session=["r2", "gone", "gone"])["unknown_songs"] == ["gone"]

    play_in_order(service, "ana", ["r4", "r9"], ago=86_400)
    play_in_order(service, "ana", ["r2", "r3"], ago=300)
    following = service.json("/users/ana/next")
    assert following["items"] == posted(service, user="ana", session=["r2", "r3"])["items"]
    assert following["items"][0]["reason"] | {"id": ids(following)[0]} == {
        **{"kind": "follows", "song": "r3", "artist": None, "title": None, "id": "r4"}
    }
    service.play("ana", "r4", ms_played=2000)
    assert "r4" not in ids(service.json("/users/ana/next"))
    assert service.json("/users/nobody/next")["fallback"] == "popular"


@pytest.mark.parametrize(("user", "heard"), [("u0", "no"), ("u0", "only"), ("u0", "any"), ("newcomer", "no")])
def test_a_skipped_song_leaves_the_next_list(sqlite_service, fill, user, heard):
    service = fill(sqlite_service)
    top = ids(service.json(f"/users/{user}/recommendations", heard=heard, n=10))[0]
    service.play(user, top, ms_played=3000)
    assert top not in ids(service.json(f"/users/{user}/recommendations", heard=heard, n=10))
    assert (
        ids(service.json(f"/users/{user}/recommendations", heard=heard, n=500, max_per_artist=0))[-1] == top
    )


def test_radio_follows_the_sitting_and_its_pages_hold_while_it_is_played(sqlite_service, fill, world):
    service = fill(sqlite_service)
    by_scene = [[f"s{song:03}" for song in (world.scenes == scene).nonzero()[0]] for scene in range(4)]
    path, options = f"/songs/{by_scene[0][0]}/radio", {"user": "ana", "n": 15, "shuffle": 0}
    play_in_order(service, "ana", by_scene[2][:3], ago=900)
    first = service.json(path, **options)
    assert set(ids(first)) <= set(by_scene[0])
    kinds = {item["reason"]["kind"] for item in service.json(path, by="sound", n=10)["items"]}
    assert kinds == {"sounds_like"}

    play_in_order(service, "ana", by_scene[1][:3])
    served, page = ids(first), first
    while page["next_cursor"]:
        page = service.json(path, **options, cursor=page["next_cursor"])
        assert len(served) > 15 or {*ids(page)} & {*by_scene[1]}
        served += ids(page)
        if page["items"]:
            service.play("ana", *ids(page)[:8])
    unplayed = {song for songs in by_scene for song in songs} - {
        by_scene[0][0],
        *by_scene[1][:3],
        *by_scene[2][:3],
    }
    assert sorted(served) == sorted(unplayed)
    refusal(service.get(path, params={"cursor": "0~5~AAA"}), 422)


def test_trending_is_live_and_counts_listeners_against_the_usual(service):
    for day in range(1, 8):
        at = time.time() - day * 86_400
        plays = [{"user": f"u{day}-{user}", "song": f"hit{user % 3}", "at": at} for user in range(90)]
        ok(service.post("/plays", json={"plays": plays}))
    service.rebuild()
    plays = [{"user": f"new{user}", "song": "rising"} for user in range(15)]
    plays += [{"user": f"new{user}", "song": "hit0"} for user in range(18)]
    ok(service.post("/plays", json={"plays": plays}))
    play_in_order(service, "fan", ["looped"] * 100)
    for _ in range(2):
        best = service.json("/users/nobody/recommendations", strategy="trending")["items"][0]
        assert (best["id"], best["reason"]["kind"]) == ("rising", "trending")
        service.rebuild()


def test_newest_goes_by_release_or_else_by_arrival(sqlite_service):
    for song, released in (
        ("old", "1970-01-02"),
        ("recent", "2020-05-01"),
        ("undated", None),
        ("ancient", "1931"),
    ):
        sqlite_service.add_song(song, released=released)
    assert ids(posted(sqlite_service, strategy="newest")) == ["undated", "recent", "old", "ancient"]
    assert posted(sqlite_service, strategy="trending")["fallback"] == "popular"
