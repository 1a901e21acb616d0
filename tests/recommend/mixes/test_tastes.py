import time
from statistics import mode

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import update

from segue.db.tables import songs
from segue.engine.tastes import centre_of, find_tastes
from segue.engine.vectors import unit
from tests.harness.service import ok, refusal
from tests.recommend.mixes.library import (
    MIXES,
    add_songs,
    days_ago,
    redrawn,
    some,
    songs_of,
    styled_songs,
    styles,
)


def tastes(service):
    return {mix["name"]: mix["id"] for mix in service.items(MIXES) if mix["id"].startswith("taste-")}


def test_each_taste_has_a_mix_that_keeps_its_id_and_name(service):
    add_songs(service, styled_songs(80))
    service.rebuild()
    ok(service.put(f"{MIXES}/taste-1", json={"name": "My own"}))
    service.play("ana", *some("jazz", 30, step=2), *some("metal", 12, step=4), "dub-0", at=days_ago(3))
    assert len(songs_of(service, "taste-2")) == 50
    first = tastes(service)
    assert first == {"My own": "taste-1", "Jazz mix": "taste-2", "Metal mix": "taste-3"}
    assert styles(songs_of(service, "taste-2")) == styles(redrawn(service, "taste-2")) == {"jazz"}
    assert styles(songs_of(service, "taste-3")) == {"metal"}

    service.play("ana", *some("folk", 70), *some("metal", 60), at=days_ago(1))
    assert tastes(service) == first | {"Folk mix": "taste-4"}
    ok(service.delete(f"{MIXES}/taste-3"))
    ok(service.put("/users/ana/rules", json={"rules": [{"not_genre": ["folk"]}]}))
    assert tastes(service).keys() == {"My own", "Jazz mix"}
    refusal(service.get(f"{MIXES}/taste-3"), 404)
    assert ok(service.put(f"{MIXES}/taste-3", json={}))["name"] == "Metal mix"


def test_a_taste_with_no_genre_is_named_after_its_artists(sqlite_service):
    add_songs(sqlite_service, styled_songs(12, genre_tags=None))
    sqlite_service.rebuild()
    sqlite_service.play("ana", *some("dub", 9), at=days_ago(1))
    assert tastes(sqlite_service).keys() < {"dub band 0 and dub band 1 mix", "dub band 1 and dub band 0 mix"}
    assert tastes(sqlite_service)


@given(st.integers(0, 1000), st.integers(1, 9))
def test_planted_tastes_are_found_up_to_six_and_found_again(seed, count):
    rng = np.random.default_rng(seed)
    planted = np.repeat(np.arange(count), rng.integers(15, 40, count))
    vectors = unit(np.eye(40)[planted] + 0.12 * rng.normal(size=(len(planted), 40)))
    found = list(find_tastes(vectors, np.ones(len(planted))).values())
    assert len(set(map(mode, (planted[places] for places in found)))) == len(found) == min(count, 6)
    assert all(np.mean(planted[places] == mode(planted[places])) > 0.85 for places in found)
    centres = [centre_of(vectors[places]) for places in found]
    again = find_tastes(vectors, rng.uniform(1, 1.3, len(planted)), centres)
    assert [mode(planted[again[number]]) for number in range(len(again))] == [mode(planted[p]) for p in found]


def test_the_mix_of_new_songs_leaves_out_the_first_load(sqlite_service):
    service = sqlite_service
    add_songs(service, styled_songs(10))
    service.play("ana", "jazz-0")
    assert songs_of(service, "new-in-library") == []
    add_songs(service, [{"id": "late", "artist": "Someone", "title": "Late"}])
    assert songs_of(service, "new-in-library") == ["late"]

    long_ago = update(songs).values(added_at=time.time() - 40 * 86_400, revision=songs.c.revision + 1)
    service.sql(long_ago.where(songs.c.id != "dub-3"))
    service.rebuild()
    assert redrawn(service, "new-in-library") == ["dub-3"]
