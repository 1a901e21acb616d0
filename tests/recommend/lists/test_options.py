"""The parameters and formats of the three routes."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from segue.recommend.lists.schemas import SongList
from tests.engine.planted import GENRES
from tests.harness.service import ok, refusal

STRATEGIES = ("hybrid", "eda-permutation", "eda-umda", "content", "popular")
U0 = "/users/u0/recommendations"


def numbers(reply):
    return [int(item["id"][1:]) for item in reply["items"]]


def test_every_strategy_fills_its_list_and_pages_through_all(service, fill, world):
    fill(service)
    unheard = set(range(len(world.scenes))) - set(world.plays[[0]].indices)
    for strategy in STRATEGIES:
        reply = service.json(U0, strategy=strategy)
        SongList.model_validate(reply)
        assert (reply["user"], reply["strategy"], reply["fallback"]) == ("u0", strategy, None)
        assert len(reply["items"]) == 20 and max(Counter(world.artists[numbers(reply)]).values()) <= 3
        assert strategy == "popular" or (world.scenes[numbers(reply)[:15]] == 0).all()
        assert sorted(numbers({"items": service.items(U0, strategy=strategy, n=37)})) == sorted(unheard)
        assert service.json("/users/nobody/recommendations", strategy=strategy)["fallback"] == (
            None if strategy == "popular" else "popular"
        )
    assert sorted(numbers({"items": service.items(U0, shuffle=1, n=37)})) == sorted(unheard)
    assert service.json(U0, shuffle=1, seed=3) == service.json(U0, shuffle=1, seed=3)
    assert numbers(service.json(U0, shuffle=1)) != numbers(service.json(U0, shuffle=1))
    held_out = service.json("/status")["snapshot"]["held_out"]
    assert held_out["ndcg"] > held_out["popular_ndcg"]


def test_filters_give_exactly_the_songs_that_pass_even_in_a_fallback(sqlite_service, fill, world):
    service, song = fill(sqlite_service), np.arange(len(world.scenes))
    played, genre = world.plays.sum(axis=0) > 0, world.genres.argmax(axis=1)
    cases = [
        ({"tag": ["rare", "even"]}, song % 30 == 0),
        ({"not_tag": ["rare", "even"]}, (song % 15 > 0) & (song % 2 == 1)),
        ({"tag": "absent"}, song < 0),
        ({"genre": GENRES[2:4], "songs": "new"}, np.isin(genre, (2, 3)) & ~played),
        ({"songs": "played", "exclude": ["s001", "s002", "unknown"]}, played & ~np.isin(song, (1, 2))),
        ({"released_after": "1995-06-01"}, song % 100 > 95),
        ({"released_after": "1995-06-01T00:00:00Z", "added_after": "2001-01-01"}, song % 100 > 95),
        ({"added_after": service.json("/songs/s000")["added_at"]}, song < 0),
    ]
    for options, passes in cases:
        for user, heard in (("u0", world.plays[[0]].indices), ("nobody", [])):
            for strategy in STRATEGIES:
                reply = service.json(f"/users/{user}/recommendations", n=500, strategy=strategy, **options)
                assert set(numbers(reply)) == set(song[passes]) - set(heard), (options, user, strategy)

    ok(service.patch("/songs/s030", json={"tags": ["even"]}))
    ok(service.patch("/songs/s031", json={"tags": ["rare", "even"]}))
    reply = service.json("/users/nobody/recommendations", tag=["rare", "even"])
    assert sorted(numbers(reply)) == [0, 31, 60, 90, 120, 150, 180]


def test_heard_and_not_played_for(sqlite_service, fill):
    service, now = fill(sqlite_service), datetime.now(UTC)
    service.play("ana", "s001", at=(now - timedelta(days=40)).isoformat())
    service.play("ana", "s002", at=(now - timedelta(days=2)).isoformat())
    service.play("ana", "s003", ms_played=4000)
    service.play("ana", "s005")
    ok(service.put("/users/ana/ratings/s004", json={"rating": 4}))
    ok(service.put("/users/ana/ratings/s005", json={"rating": 2}))

    def low(**options):
        return {
            song
            for song in numbers(service.json("/users/ana/recommendations", n=500, **options))
            if 0 < song < 6
        }

    assert low() == {3}
    assert low(heard="any") == {1, 2, 3, 4}
    assert low(heard="only") == {1, 2, 4}
    assert low(heard="only", not_played_for=30) == {1, 4}
    service.play("ana", "s001")  # with no time, it was played now
    assert low(heard="only", not_played_for=30) == {4}


def test_seeds_avoid_genres_candidates_and_similar_songs(sqlite_service, fill, world):
    service = fill(sqlite_service)
    popular = np.argsort(-world.plays.sum(axis=0))
    by_scene = [[f"s{song:03}" for song in popular if world.scenes[song] == scene] for scene in range(4)]

    def post(**body):
        return ok(service.post("/recommendations", json=body))

    for strategy in STRATEGIES[:-1]:
        reply = post(seeds=[*by_scene[1][:2], "gone"], strategy=strategy)
        assert set(world.scenes[numbers(reply)]) == {1} and reply["unknown_songs"] == ["gone"]
        assert not {item["id"] for item in reply["items"]} & set(by_scene[1][:2])
    assert set(
        world.scenes[numbers(post(seeds=[by_scene[1][0], by_scene[2][0]], avoid=by_scene[1][1:3], n=12))]
    ) == {2}
    assert set(world.scenes[numbers(post(genres={GENRES[3]: 1}))]) == {3}
    liked = next(song for song in by_scene[0] if int(song[1:]) not in world.plays[[0]].indices)
    ranked = post(user="u0", candidates=[by_scene[2][0], liked, liked, by_scene[3][0]])["items"]
    assert len(ranked) == 3 and ranked[0]["id"] == liked
    assert post(candidates=[])["items"] == [] and post()["fallback"] == "popular"

    seed = by_scene[2][0]
    for by, kind in (("sound", "sounds_like"), ("listeners", "listened_together"), ("both", None)):
        reply = service.json(f"/songs/{seed}/similar", by=by, n=8, tag="odd")
        assert set(world.scenes[numbers(reply)]) == {2} and all(song % 2 for song in numbers(reply))
        assert {item["reason"]["song"] for item in reply["items"]} == {seed}
        assert kind is None or {item["reason"]["kind"] for item in reply["items"]} == {kind}
    service.add_song("bare")
    assert service.json("/songs/bare/similar")["fallback"] == "popular"


def test_playlists_keep_names_as_text(sqlite_service):
    service, mbid = sqlite_service, "0b0e7a3c-1111-4222-8333-444455556666"
    service.add_song("#a/1", artist="Line\nBreak", title="x\r\n/etc/passwd", duration_s=61.4, mbid=mbid)
    service.add_song("b")
    m3u8 = service.get(U0, params={"format": "m3u8", "n": 1})
    assert [line.partition("?signature=")[0] for line in m3u8.text.splitlines()] == [
        "#EXTM3U",
        "#PLAYLIST:For u0",
        "#EXTINF:61,Line Break - x /etc/passwd",
        f"{service.url}/songs/%23a%2F1/audio",
    ]
    assert service.json(U0, cursor=m3u8.headers["x-next-cursor"])["items"][0]["id"] == "b"
    first, second = ok(service.post("/recommendations", json={"format": "jspf"}))["playlist"]["track"]
    assert (first["creator"], first["duration"]) == ("Line\nBreak", 61_400)
    assert first["identifier"][0] == f"https://musicbrainz.org/recording/{mbid}" and second["title"] == "b"


def test_bad_options_are_refused_by_name(sqlite_service):
    service = sqlite_service
    service.add_song("a", genres={"jazz": 1})
    bad = ["n=0", "n=501", "strategy=best", "shuffle=2", "shuffle=nan", "cursor=x", "cursor=0.500x999999"]
    bad += ["genre=polka", "tag=", "added_after=2020-13-01", "added_after=2020-01-01T00:00:00", "limit=3"]
    for query in bad:
        for path in (U0, "/songs/a/similar"):
            assert query.partition("=")[0] in refusal(service.get(f"{path}?{query}"), 422)
    assert "user" in refusal(service.get("/users/%00/recommendations"), 422)
    assert "jazz" in refusal(service.post("/recommendations", json={"genres": {"polka": 1}}), 422)
    assert "seed" in refusal(service.post("/recommendations", json={"seeds": ["a"] * 301}), 422)


@pytest.mark.parametrize(("user", "status"), [("ana", 200), ("ben", 403)])
def test_a_listeners_key_names_only_that_listener(sqlite_service, user, status):
    sqlite_service.add_song("a")
    client = sqlite_service.client(sqlite_service.new_key("read", "ana"))
    assert client.get(f"/users/{user}/recommendations").status_code == status
    assert client.post("/recommendations", json={"user": user}).status_code == status
    assert client.get("/songs/a/similar", params={"user": user}).status_code == status
