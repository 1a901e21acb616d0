import time

import numpy as np
import pytest
from scipy import sparse
from sqlalchemy import delete, func, insert, select, update

from benchmarks.profiles import optimum, unit
from segue.audio.model import read_model_info
from segue.db.tables import state, users
from segue.engine.eda import METHODS, fit_profiles
from segue.jobs.tables import workers
from segue.library.songs.vectors import genre_space
from segue.recommend.profiles.storing import Source, store_profiles
from segue.recommend.profiles.tables import profiles
from tests.harness.servers import eventually
from tests.harness.service import ok, refusal

LABELS = read_model_info().labels
GENRES = np.random.default_rng(0).dirichlet(np.full(len(LABELS), 0.3), 12)


@pytest.fixture
def stocked(service):
    for number, genres in enumerate(GENRES):
        service.add_song(f"s{number}", genres=dict(zip(LABELS, genres.tolist(), strict=True)))
    return service


def rebuild(service, **body):
    """How many listeners were fitted. Naming a method leaves the snapshot out, which is quicker."""
    bodies = [body] if body else [{"method": method} for method in METHODS]
    jobs = [service.finish(service.post("/rebuilds", json=each)) for each in bodies]
    counts = {job["result"]["profiles"]["profiles"] for job in jobs}
    assert len(counts) == 1
    return counts.pop()


def weights_of(profile):
    assert tuple(profile["genres"]) == LABELS
    return np.array(list(profile["genres"].values()))


def stale_among(service, *users):
    return {user for user in users if service.json(f"/users/{user}/profile")["stale"]}


def test_a_profile_is_fitted_to_the_ratings_that_the_listener_is_shown(stocked):
    for number, count in enumerate([40, 20, 12, 8, 6, 6, 3, 2, 1, 1, 1, 90]):
        stocked.play("a/b", *[f"s{number}"] * count)
    stocked.play("a/b", *["no genres"] * 30)
    ok(stocked.delete("/songs/s11"))
    ok(stocked.put("/users/a%2Fb/ratings/s0", json={"rating": 1}))
    ok(stocked.put("/users/a%2Fb/ratings/s9", json={"rating": 5}))
    before = stocked.json("/users/a%2Fb/profile")
    assert before == {"permutation": None, "umda": None, "space": None, "built_at": None, "stale": True}

    started = stocked.post("/users/a%2Fb/profile/rebuild")
    assert started.status_code == 202
    assert stocked.finish(started)["result"] == {"profiles": 1}
    profile = stocked.json("/users/a%2Fb/profile")
    assert profile["built_at"]
    assert not profile["stale"]
    shown = {item["song"]: item["rating"] for item in stocked.items("/users/a%2Fb/ratings")}
    ratings = np.array([shown.get(f"s{number}", 0) for number in range(len(GENRES))])
    assert np.flatnonzero(ratings > 2).tolist() == [1, 9]
    assert unit(weights_of(profile["umda"])) @ optimum(unit(GENRES[ratings > 2])) > 0.999
    for method in METHODS:
        expected = fit_profiles(sparse.csr_array(ratings[None]), GENRES.astype(np.float32), method=method)
        np.testing.assert_allclose(weights_of(profile[method]), expected.weights[0], atol=1e-6)
        assert profile[method]["fitness"] == pytest.approx(expected.fitness[0])
        assert profile[method]["generations"] == expected.generations[0]


def test_only_listeners_whose_data_changed_are_fitted_again(stocked):
    everyone = ["ana", "ben", "cy"]
    stocked.play("ana", "s0", "s1")
    stocked.play("ben", "s1", "s2")
    stocked.play("cy", "unanalysed")
    assert rebuild(stocked) == 3
    assert stocked.json("/users/cy/profile")["umda"] is None
    assert rebuild(stocked) == 0

    changes = [
        (lambda: stocked.play("ana", "s2"), {"ana"}),
        (lambda: ok(stocked.put("/users/ben/ratings/s3", json={"rating": 5})), {"ben"}),
        (lambda: stocked.add_song("unanalysed", genres={LABELS[2]: 1}), {"cy"}),
        (lambda: ok(stocked.delete("/songs/s1")), {"ana", "ben"}),
    ]
    for change, affected in changes:
        before = {user: stocked.json(f"/users/{user}/profile") for user in everyone}
        change()
        assert stale_among(stocked, *everyone) == affected
        assert rebuild(stocked) == len(affected)
        after = {user: stocked.json(f"/users/{user}/profile") for user in everyone}
        assert {user for user in everyone if after[user] != before[user]} == affected
        assert all(after[user]["umda"] != before[user]["umda"] for user in affected)
        assert not stale_among(stocked, *everyone)
    assert weights_of(after["cy"]["permutation"]).argmax() == 2


def test_a_rebuild_may_name_listeners_and_a_method(stocked):
    stocked.play("ana", "s0")
    stocked.play("ben", "s1")
    assert rebuild(stocked, users=["ana"], method="umda") == 1
    ana = stocked.json("/users/ana/profile")
    assert (ana["permutation"], ana["stale"]) == (None, True)
    assert rebuild(stocked, users=["ana"], method="umda") == 1
    assert stocked.json("/users/ana/profile")["umda"] == ana["umda"]
    assert stocked.json("/users/ben/profile")["built_at"] is None


def add_listeners(service, count):
    plays = [{"user": f"u{n}", "song": f"s{n % 12}"} for n in range(count)]
    ok(service.post("/plays", json={"plays": plays}))


def test_many_listeners_are_shared_out_in_chunks(stocked):
    add_listeners(stocked, 2600)
    assert rebuild(stocked, method="umda") == 2600
    assert len(stocked.items("/jobs", kind="profile-chunk", state="succeeded")) == 2
    assert stocked.sql(select(func.count(profiles.c.weights))) == [(2600,)]
    for n in (0, 1301, 2599):
        assert unit(weights_of(stocked.json(f"/users/u{n}/profile")["umda"])) @ unit(GENRES[n % 12]) > 0.999


def test_chunks_cut_for_a_gpu_are_larger_and_a_cpu_can_take_them(sqlite_service):
    sqlite_service.add_song("s0", genres={LABELS[0]: 1})
    add_listeners(sqlite_service, 3000)
    leaving = {"name": "leaving", "slots": {"gpu": 1}, "device": "cuda", "seen_at": time.time()}
    sqlite_service.sql(insert(workers).values(leaving))

    def cut_for_it():
        sqlite_service.sql(update(workers).where(workers.c.name == "leaving").values(seen_at=time.time()))
        return sqlite_service.items("/jobs", kind="profile-gpu-chunk")

    try:
        started = sqlite_service.post("/rebuilds", json={"method": "umda"})
        eventually(cut_for_it)
    finally:
        sqlite_service.sql(delete(workers).where(workers.c.name == "leaving"))
    assert sqlite_service.finish(started)["result"]["profiles"]["profiles"] == 3000
    assert len(sqlite_service.items("/jobs", kind="profile-gpu-chunk", state="succeeded")) == 1
    assert sqlite_service.sql(select(func.count(profiles.c.weights))) == [(250,)]


def test_with_no_genres_there_is_nothing_to_fit(service):
    service.play("ana", "s0")
    assert rebuild(service, users=["ana"]) == 0
    service.finish(service.post("/users/ana/profile/rebuild"))
    profile = service.json("/users/ana/profile")
    assert (profile["umda"], profile["stale"]) == (None, False)


def test_an_erased_listener_leaves_no_profile(stocked):
    stocked.play("ana", "s0")
    rebuild(stocked, users=["ana"])
    ok(stocked.delete("/users/ana"))
    assert stocked.sql(select(profiles)) == []
    assert "no listener" in refusal(stocked.get("/users/ana/profile"), 404)
    assert "no listener" in refusal(stocked.post("/users/ana/profile/rebuild"), 404)


def test_a_listeners_key_reaches_only_their_own_profile(sqlite_service):
    sqlite_service.play("ana", "s0")
    sqlite_service.play("ben", "s0")
    ana = sqlite_service.client(sqlite_service.new_key("write", "ana"))
    ok(ana.get("/users/ana/profile"))
    ok(ana.get(ana.post("/users/ana/profile/rebuild").headers["location"]))
    refusal(ana.get("/users/ben/profile"), 403)
    refusal(ana.post("/users/ben/profile/rebuild"), 403)
    refusal(sqlite_service.client(sqlite_service.new_key("read")).post("/users/ana/profile/rebuild"), 403)


def test_a_slow_worker_neither_undoes_a_newer_profile_nor_revives_an_erased_one(stocked):
    for user in ("ana", "ben", "cy"):
        stocked.play(user, "s0")
    engine = stocked.database()
    with engine.connect() as db:
        revisions = dict(db.execute(select(users.c.key, users.c.revision).order_by(users.c.id)).all())
        source = Source(genre_space(db), db.scalar(select(state.c.songs_revision)), revisions)
        late = fit_profiles(sparse.csr_array(np.full((3, 1), 3)), GENRES[:1], method="umda")

        stocked.play("ana", "s1")
        stocked.finish(stocked.post("/users/ana/profile/rebuild"))
        newer = stocked.json("/users/ana/profile")
        ok(stocked.delete("/users/ben"))
        stocked.play("cy", "s1")
        store_profiles(db, source, "umda", late, list(enumerate(revisions)))
    engine.dispose()

    assert stocked.json("/users/ana/profile") == newer
    assert stocked.sql(select(func.count(profiles.c.user_key.distinct()))) == [(2,)]
    assert stocked.json("/users/cy/profile")["umda"]
    assert rebuild(stocked, method="umda") == 1


def test_a_profile_from_another_space_is_stale_but_still_shown(stocked):
    stocked.play("ana", "s0")
    stocked.finish(stocked.post("/users/ana/profile/rebuild"))
    before = stocked.json("/users/ana/profile")
    stocked.sql(update(profiles).values(space="an-older-model"))
    assert stocked.json("/users/ana/profile") == before | {"space": "an-older-model", "stale": True}
    assert rebuild(stocked) == 1
    assert stocked.json("/users/ana/profile")["space"] == before["space"]
