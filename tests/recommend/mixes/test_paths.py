from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from segue.engine.paths import path
from segue.engine.vectors import unit
from tests.harness.service import ok, refusal
from tests.recommend.mixes.library import add_songs, ids


def on_a_circle(count):
    """Song i is at i degrees times 360 / count."""
    for i in range(count):
        angle = 2 * np.pi * i / count
        yield {
            **{"id": str(i), "artist": f"artist {i}", "title": f"song {i}", "tags": ["odd"] * (i % 2)},
            "embedding": [np.cos(angle), np.sin(angle)],
        }


def test_a_path_takes_even_steps_and_obeys_filters(sqlite_service):
    service = sqlite_service
    add_songs(service, on_a_circle(120))
    service.rebuild()
    way = [int(song) for song in ids(service.json("/songs/0/path", to="40", n=9))]
    assert (way[0], way[-1], len(way)) == (0, 40, 9)
    assert all(4 <= after - before <= 6 for before, after in pairwise(way))

    ok(service.put("/users/ana/ratings/21", json={"rating": 1}))
    ana = service.client(service.new_key("read", "ana"))
    odd = ids(ok(ana.get("/songs/0/path", params={"to": "40", "n": 21, "tag": "odd"})))
    assert sorted(map(int, odd[1:-1])) == [i for i in range(1, 40, 2) if i != 21]
    assert "#PLAYLIST:song 0 to song 9\n" in service.get("/songs/0/path?to=9&format=m3u8").text

    ok(service.patch("/songs/7", json={"hidden": True}))
    for gone in ("7", "unknown"):
        assert repr(gone) in refusal(ana.get("/songs/0/path", params={"to": gone}), 404)
    refusal(ana.get("/songs/0/path?to=0"), 422)
    refusal(ana.get("/songs/0/path?to=1&user=bo"), 403)


def test_a_path_between_songs_known_only_by_their_artists(sqlite_service):
    add_songs(sqlite_service, ({"id": a + i, "artist": a, "title": i} for a in "abc" for i in "123"))
    way = ids(sqlite_service.json("/songs/a1/path", to="c1", n=6))
    assert (way[0], way[-1], "".join(song[0] for song in way), len(set(way))) == ("a1", "c1", "aaaccc", 6)


@given(st.integers(0, 1000), st.sampled_from([2, 3, 30, 1500]), st.integers(2, 40))
def test_a_path_is_as_long_as_it_can_be_with_no_recording_twice(seed, songs, n):
    rng = np.random.default_rng(seed)
    recordings = np.append([-2, -1], rng.integers(-2, songs, songs - 2))
    allowed, artists = rng.random(songs) < 0.8, rng.integers(-1, 5, songs)
    vectors = unit(rng.normal(size=(songs, 6)))
    way = path(vectors, 0, 1, n, allowed=allowed, recordings=recordings, artists=artists, max_per_artist=3)
    assert (way[0], way[-1]) == (0, 1)
    assert allowed[way[1:-1]].all()
    assert len(set(recordings[way])) == len(way) == min(n, len({-2, -1, *recordings[allowed]}))
