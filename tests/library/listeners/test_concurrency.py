"""On PostgreSQL, listeners are written side by side."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from sqlalchemy import func, select, text, update

from segue.db.dialect import begin_writing
from segue.db.locks import wait_for_new_listens
from segue.db.tables import plays, state, users
from tests.harness.service import ok
from tests.library.songs.test_recordings import scrobble


@pytest.fixture
def service(running_service):
    return running_service("postgresql")


@contextmanager
def held(service):
    """A transaction that has the turn to write, as an import or a job's claim does."""
    engine = service.database()
    with engine.connect() as db:
        begin_writing(db)
        yield db
        db.commit()
    engine.dispose()


def test_plays_wait_only_for_their_own_listener(service):
    service.add_song("first play", artist="Alto", title="Harbour")
    service.play("busy", "s")
    with ThreadPoolExecutor() as pool:
        with held(service) as db:
            db.execute(update(state).values(songs_revision=state.c.songs_revision + 1))
            db.execute(select(users).with_for_update())
            waiting = [pool.submit(service.play, "busy", "s"), pool.submit(service.play, "u", "unknown id")]
            list(pool.map(lambda user: service.play(user, "s", "first play"), "abcdef"))
            ok(service.put("/users/a/ratings/s", json={"rating": 5}))
            assert not any(play.done() for play in waiting)
            assert service.play_counts("f") == {"s": 1, "first play": 1}
        assert [play.result() for play in waiting] == [{"accepted": 1}] * 2
    service.settle()
    assert service.play_counts("busy") == {"s": 2}
    assert service.json("/users/nobody/recommendations", songs="new")["items"] == []


def test_a_scrobble_finds_the_song_that_was_being_saved_as_it_came(service):
    service.add_song("s", artist="Alto", title="Harbour")
    [(lookup,)] = service.sql(text("UPDATE credits SET lookup = -lookup RETURNING -lookup"))
    client = service.client(service.new_key("write", "u"))
    with held(service) as db:
        db.execute(text(f"UPDATE credits SET lookup = {lookup}"))
        wait_for_new_listens(db)
        scrobble(service, "u", ("Alto", "Harbour"), client=client)
        assert service.play_counts("u") == {}
    service.settle()
    assert service.play_counts("u") == {"s": 1}


def test_a_seeded_crowd_of_writers_ends_with_the_totals_of_a_serial_run(running_service):
    chance, writes = random.Random(0), []

    def batch(user, size):
        times = (chance.randrange(10**9, 17 * 10**8) for _ in range(size))
        return [
            {"user": user or f"u{chance.randrange(6)}", "song": f"s{chance.randrange(30)}", "at": at}
            for at in times
        ]

    for number in range(120):
        user, song = f"u{chance.randrange(6)}", f"s{chance.randrange(30)}"
        table = "".join(f"u{listener},{song},{number}\n" for listener in chance.sample(range(6), 4)).encode()
        guest = ("POST", "/plays", {"json": {"plays": batch(f"guest{number}", 3)}})
        writes += chance.choices(
            [
                [("POST", "/plays", {"json": {"plays": batch(None, chance.choice((1, 20)))}})],
                [("PUT", f"/users/{user}/ratings/{song}", {"json": {"rating": 5}})],
                [("PUT", f"/songs/{song}", {"json": {"title": song}})],
                [guest, ("POST", f"/users/guest{number}/merge", {"json": {"into": user}})],
                [guest, ("DELETE", f"/users/guest{number}", {})],
                [("POST", f"/imports/plays?source={number}", {"files": {"file": table}})],
            ],
            weights=(10, 4, 2, 2, 1, 1),
        )

    def totals(threads):
        service = running_service("postgresql")
        for song in range(20):
            service.add_song(f"s{song}")
        with ThreadPoolExecutor(threads) as pool:
            list(
                pool.map(
                    lambda steps: [ok(service.request(method, path, **how)) for method, path, how in steps],
                    writes,
                )
            )
        service.settle()
        [(stored,)] = service.sql(select(func.sum(plays.c.plays)))
        assert service.json("/status")["plays"] == stored
        return {
            user["id"]: sorted(
                (item["song"], item["plays"], item["explicit"])
                for item in service.items(f"/users/{user['id']}/ratings")
            )
            for user in service.items("/users")
        }

    assert totals(12) == totals(1)
