import time
from collections import Counter
from datetime import UTC, datetime
from itertools import pairwise

from sqlalchemy import update

from segue.recommend.mixes.tables import mixes
from tests.harness.service import ok, refusal
from tests.recommend.mixes.library import MIXES, add_songs, songs_of

LONG_AGO = "2020-01-01T00:00:00Z"
OLD_LIKES = [f"{artist}0" for artist in "abcdef"]
RECENT_LIKES = [f"{artist}1" for artist in "abcdef"]


def fill_library(service):
    """Twelve artists of five songs each, with a second copy of every song by a."""
    rows = [{"id": f"{a}{i}", "artist": a, "title": f"{a}{i}"} for a in "abcdefghijkl" for i in range(5)]
    rows += [{"id": f"copy of a{i}", "artist": "A", "title": f"a{i} (Remastered)"} for i in range(5)]
    add_songs(service, rows)
    service.play("ana", *OLD_LIKES, at=LONG_AGO)
    service.play("ana", *RECENT_LIKES, at=datetime.now(UTC).isoformat())


def recordings(songs):
    names = [song.removeprefix("copy of ") for song in songs]
    assert len(set(names)) == len(names), songs
    return set(names)


def test_the_ready_made_mixes(service):
    fill_library(service)
    liked = {*OLD_LIKES, *RECENT_LIKES}
    assert [mix["id"] for mix in service.items(MIXES)] == [
        "daily",
        "discover",
        "rediscover",
        "new-in-library",
    ]

    discover = recordings(songs_of(service, "discover"))
    assert len(discover) == 48
    assert not discover & liked
    assert recordings(songs_of(service, "rediscover")) == set(OLD_LIKES)
    daily = recordings(songs_of(service, "daily"))
    assert len(daily) == 50
    assert liked <= daily

    ok(service.put(f"{MIXES}/daily", json={"query": {"n": 20, "max_per_artist": 2}}))
    daily = songs_of(service, "daily")
    artists = [song.removeprefix("copy of ")[0] for song in daily]
    assert (len(recordings(daily)), len(liked.intersection(daily))) == (20, 10)
    assert 4 <= len(liked.intersection(daily[:10])) <= 6
    assert max(Counter(artists).values()) == 2
    assert all(first != second for first, second in pairwise(artists[:-1]))


def test_a_mix_stays_until_its_refresh_but_for_what_may_not_be_played(service):
    fill_library(service)
    ok(service.put(f"{MIXES}/discover", json={"query": {"n": 10}}))
    first = songs_of(service, "discover")
    played, disliked, hidden, deleted, *rest = first
    service.play("ana", played)
    assert songs_of(service, "discover") == first

    ok(service.put(f"/users/ana/ratings/{disliked}", json={"rating": 1}))
    ok(service.patch(f"/songs/{hidden}", json={"hidden": True}))
    ok(service.delete(f"/songs/{deleted}"))
    topped_up = songs_of(service, "discover")
    assert topped_up[:7] == [played, *rest]
    assert len(recordings(topped_up)) == 10
    assert not {disliked, hidden, deleted} & set(topped_up)

    service.sql(update(mixes).values(refreshed_at=time.time() - 8 * 86_400))
    second = songs_of(service, "discover")
    assert played not in second
    refreshed = ok(service.post(f"{MIXES}/discover/refresh"))
    assert second != [item["id"] for item in refreshed["items"]] == songs_of(service, "discover")


def test_a_mix_drawn_from_next_to_nothing_is_not_kept(sqlite_service):
    service = sqlite_service
    fill_library(service)
    assert service.json("/users/new/mixes/discover")["fallback"] == "popular"
    refusal(service.get("/users/new"), 404)

    def discover():
        reply = service.json("/users/new/mixes/discover")
        return reply["fallback"], recordings([item["id"] for item in reply["items"]])

    service.new_key(user="new")
    song = min(discover()[1])
    service.play("new", song)
    fallback, songs = discover()
    assert (fallback, song in songs) == (None, False)
    service.play("new", *sorted(songs)[:30])
    assert not discover()[1] & set(sorted(songs)[:30])


def test_the_daily_mix_is_full_for_one_who_has_heard_everything(sqlite_service):
    fill_library(sqlite_service)
    sqlite_service.play("ana", *(song["id"] for song in sqlite_service.items("/songs")), *["l4"] * 200)
    assert len(recordings(songs_of(sqlite_service, "daily"))) == 50
    assert songs_of(sqlite_service, "discover") == []


def test_saved_queries(service):
    fill_library(service)
    for song in ("g1", "g2"):
        ok(service.patch(f"/songs/{song}", json={"tags": ["calm"], "released": "2001"}))
    query = {"tag": ["calm"], "released_after": "2000-01-01", "added_after": "2020-01-01"}
    saved = ok(service.put(f"{MIXES}/late%2Fnight", json={"query": query, "refresh_hours": 1}))
    assert (saved["name"], saved["custom"]) == ("late/night", True)
    assert sorted(songs_of(service, "late%2Fnight")) == ["g1", "g2"]
    assert service.json(f"{MIXES}/late%2Fnight") == saved

    assert "typo" in refusal(service.put(f"{MIXES}/x", json={"query": {"seeds": ["typo"]}}), 422)
    assert "query.tags" in refusal(service.put(f"{MIXES}/x", json={"query": {"tags": []}}), 422)
    for mix in ("late%2Fnight", "daily"):
        ok(service.delete(f"{MIXES}/{mix}"))
        assert "discover, rediscover" in refusal(service.get(f"{MIXES}/{mix}"), 404)
    restored = ok(service.put(f"{MIXES}/daily", json={}))
    assert (restored["name"], restored["favourites"], restored["custom"]) == ("Daily mix", 0.5, False)

    reader = service.client(service.new_key("read", "ana"))
    ok(reader.get(f"{MIXES}/daily"))
    refusal(reader.post(f"{MIXES}/daily/refresh"), 403)
    refusal(reader.get("/users/bo/mixes/daily"), 403)


def test_every_format_holds_the_same_songs(sqlite_service):
    service = sqlite_service
    fill_library(service)
    ok(service.put(f"{MIXES}/mine", json={"name": "Mine\u2028#EXTINF:1,x", "query": {"n": 5, "shuffle": 1}}))
    titles = [item["title"] for item in service.json(f"{MIXES}/mine")["items"]]
    jspf = service.json(f"{MIXES}/mine", format="jspf")["playlist"]
    assert [track["title"] for track in jspf["track"]] == titles
    m3u8 = service.cli("mixes", "ana", "mine", "--format", "m3u8").stdout.splitlines()
    assert [line.split(" - ")[1] for line in m3u8 if line.startswith("#EXTINF")] == titles


def test_radio_plays_heard_songs_but_not_recent_ones(service):
    fill_library(service)
    ok(service.put("/users/ana/ratings/l4", json={"rating": 1}))
    ana = service.client(service.new_key("read", "ana"))
    first = ok(ana.get("/songs/b2/radio", params={"n": 30, "seed": 0}))
    second = ok(ana.get("/songs/b2/radio", params={"n": 30, "cursor": first["next_cursor"]}))
    played = recordings([item["id"] for item in first["items"] + second["items"]])
    everything = {f"{artist}{i}" for artist in "abcdefghijkl" for i in range(5)}
    assert played == everything - {"b2", "l4", *RECENT_LIKES}

    anyone = service.json("/songs/h0/radio", n=3, shuffle=0)
    assert [item["artist"] for item in anyone["items"]] == ["h"] * 3
    assert service.get("/songs/h0/radio?format=m3u8").text.startswith("#EXTM3U\n#PLAYLIST:h0 radio\n")
    refusal(ana.get("/songs/b2/radio?user=bo"), 403)
    refusal(ana.get("/songs/unknown/radio"), 404)


def test_a_mix_drawn_by_a_clock_far_ahead_is_drawn_again(sqlite_service):
    fill_library(sqlite_service)
    first = songs_of(sqlite_service, "daily")
    sqlite_service.sql(update(mixes).values(refreshed_at=time.time() + 365 * 86_400))
    assert first != songs_of(sqlite_service, "daily") == songs_of(sqlite_service, "daily")


def test_a_mix_of_popular_songs_keeps_the_order_that_another_process_gave_it(sqlite_service):
    add_songs(sqlite_service, ({"id": song, "artist": song} for song in "abcde"))
    sqlite_service.new_key(user="ana")
    turned = songs_of(sqlite_service, "daily")[::-1]
    sqlite_service.sql(update(mixes).values(songs=turned))
    assert songs_of(sqlite_service, "daily") == turned
