"""When a rebuild is queued unasked, with this test in the worker's place."""

import time

import pytest
from sqlalchemy import delete, insert, select, update

from segue.core.settings import get_settings
from segue.core.units import HOUR_S
from segue.db.migrate import migrate
from segue.db.tables import state, users
from segue.db.transactions import writing
from segue.jobs import service
from segue.jobs.tables import jobs
from segue.recommend.profiles.jobs import REBUILD_PROFILES
from segue.recommend.rebuilds.jobs import REBUILD, REBUILD_WHEN_SETTLED, data_revision, measure_data


@pytest.fixture
def queued_after(monkeypatch):
    """On 10,000 plays that have just been rebuilt: play some more, and give the kinds of job then queued."""
    migrate()
    monkeypatch.setattr(get_settings(), "rebuild_quiet_s", 0)
    with writing() as db:
        db.execute(delete(jobs))
        db.execute(insert(users).values(id="scheduled", plays=10_000, created_at=0))
        db.execute(update(state).values(rebuilt_revision=data_revision))
        service.end(
            db, service.enqueue(db, REBUILD), "succeeded", result={"seconds": 0, "data": measure_data(db)}
        )

    def play(times):
        with writing() as db:
            db.execute(update(users).where(users.c.id == "scheduled").values(plays=users.c.plays + times))
            db.execute(update(state).values(listeners_revision=state.c.listeners_revision + 1))
        REBUILD_WHEN_SETTLED.run(REBUILD_WHEN_SETTLED.run(None))
        with writing() as db:
            kinds = db.scalars(select(jobs.c.kind).where(service.is_open)).all()
            db.execute(delete(jobs).where(service.is_open))
        return kinds

    yield play
    with writing() as db:
        db.execute(delete(users).where(users.c.id == "scheduled"))


def test_a_few_plays_refit_profiles_and_many_rebuild(queued_after):
    assert queued_after(1) == ["profiles"]
    assert queued_after(100) == ["rebuild"]


def test_profiles_alone_are_refitted_at_most_twice_an_hour(queued_after, monkeypatch):
    with writing() as db:
        service.end(db, service.enqueue(db, REBUILD_PROFILES), "succeeded", result={})
    assert queued_after(1) == []
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 0.6 * HOUR_S)
    assert queued_after(1) == ["profiles"]


@pytest.mark.parametrize("hours", [7, -1], ids=["long enough", "the clock is set back"])
def test_one_play_is_rebuilt_in_the_end(queued_after, monkeypatch, hours):
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + hours * HOUR_S)
    assert queued_after(1) == ["rebuild"]
