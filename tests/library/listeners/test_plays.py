from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from sqlalchemy import func, select

from segue.db.tables import metadata, songs
from tests.harness.service import ok, refusal

NOON = "2026-05-01T12:00:00Z"


def test_retries_count_once_and_bare_plays_each_count(service):
    for _ in range(2):
        service.play("u", "timed", "timed", at=NOON)
        service.play("u", "named", id="event-1")
        service.play("u", "bare")
    service.play("u", "timed", at="2026-05-01T14:00:00+02:00", id="event-2")
    assert service.play_counts("u") == {"timed": 1, "named": 1, "bare": 2}
    assert service.json("/status")["plays"] == 4


def test_a_play_dated_in_the_future_counts_once_and_as_played_now(sqlite_service):
    before = datetime.now(UTC).replace(microsecond=0)
    sqlite_service.play("u", "s", "s", at="2100-01-01T00:00:00Z")
    [song] = sqlite_service.json("/users/u/export")["songs"]
    assert song["plays"] == 1
    assert before <= datetime.fromisoformat(song["last_played"]) <= datetime.now(UTC)


def test_a_play_with_no_time_was_played_now(service):
    before = datetime.now(UTC).replace(microsecond=0)
    service.play("u", "a", "b", "a")
    listens = service.items("/users/u/listens")
    assert [listen["song"] for listen in listens] == ["a", "b", "a"]
    assert all(datetime.fromisoformat(listen["at"]) >= before for listen in listens)
    assert service.json("/users/u/recommendations", heard="only", not_played_for=30)["items"] == []
    assert service.json("/users/u/mixes/rediscover")["items"] == []


def test_an_unfinished_short_play_is_a_skip(service):
    service.add_song("jingle", duration_s=12)
    service.play("u", "jingle", "long", ms_played=11_900)
    service.play("u", "enough", ms_played=30_000)
    assert service.play_counts("u") == {"jingle": 1, "enough": 1}
    assert {song["song"]: song["skips"] for song in service.json("/users/u/export")["songs"]}["long"] == 1


def test_a_bad_play_refuses_its_whole_batch(sqlite_service):
    plays = [{"user": "u", "song": "s"}, {"user": "u", "song": "s", "at": "2026-05-01T12:00:00"}]
    assert "plays.1.at" in refusal(sqlite_service.post("/plays", json={"plays": plays}), 422)
    assert "10000" in refusal(sqlite_service.post("/plays", json={"plays": plays[:1] * 10_001}), 422)
    assert sqlite_service.json("/status")["plays"] == 0


def test_ratings_follow_counts_until_one_is_explicit(service):
    counts = dict(zip("abcde", (1, 1, 1, 1, 6), strict=True))
    service.play("u", *(song for song, count in counts.items() for _ in range(count)))

    def ratings():
        return [(item["rating"], item["explicit"]) for item in service.items("/users/u/ratings", n=2)]

    assert ratings() == [(2, False)] * 4 + [(5, False)]
    assert [item["song"] for item in service.items("/users/u/ratings", order="plays", n=2)] == list("eabcd")
    ok(service.put("/users/u/ratings/e", json={"rating": 1}))
    assert ratings() == [(2, False)] * 4 + [(1, True)]
    ok(service.delete("/users/u/ratings/e"))
    assert ratings()[-1] == (5, False)
    refusal(service.put("/users/u/ratings/e", json={"rating": 6}), 422)


def test_concurrent_writers_all_succeed_and_lose_nothing(service):
    def write(n):
        service.play(f"u{n % 3}", f"s{n % 5}", id=str(n))
        service.add_song(f"s{n % 5}", title=str(n))
        ok(service.put(f"/users/u{n % 3}/ratings/s{n % 7}", json={"rating": 4}))

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(write, [*range(60), *range(60)]))
    status = service.json("/status")
    assert (status["plays"], status["users"], status["songs"]) == (60, 3, 7)


def test_erasing_a_listener_empties_every_table_of_them(service):
    service.play("gone", "theirs", "both", at=NOON)
    service.play("stays", "both")
    key = service.new_key(user="gone")
    ok(service.client(key).delete("/users/gone"))
    refusal(service.client(key).get("/users/gone"), 401)
    refusal(service.get("/users/gone"), 404)
    for table in metadata.tables.values():
        if "user_key" in table.c:
            [(listeners,)] = service.sql(select(func.count(table.c.user_key.distinct())))
            assert listeners == (table.name in ("plays", "listens")), table.name
    service.settle()
    assert service.sql(select(songs.c.id).where(songs.c.played)) == [("both",)]
