"""The job system's rules, with this test in the worker's place, on the test run's own data folder."""

import io
import time
from queue import Empty
from unittest.mock import Mock

import pytest
from fsspec.implementations.local import LocalFileSystem
from kombu import Connection
from sqlalchemy import delete, select

from segue.admin.operations import doctor
from segue.core import storage
from segue.core.errors import Invalid, Problem
from segue.core.units import HOUR_S
from segue.db.holds import WritesHeld, write_hold
from segue.db.migrate import migrate
from segue.db.transactions import reading, writing
from segue.db.upserts import upsert_row
from segue.jobs import service
from segue.jobs.kinds import KINDS, Kind
from segue.jobs.running import Later
from segue.jobs.tables import jobs, workers
from segue.jobs.wakeup import live_workers
from segue_workers import runner


@pytest.fixture
def run(monkeypatch):
    """Queue a job for this handler, work until nothing is ready, and give its row."""
    migrate()
    with writing(despite_hold=True) as db:
        for table in (jobs, workers, write_hold):
            db.execute(delete(table))
    kind = Kind("test")
    monkeypatch.setitem(KINDS, kind.name, kind)

    def run(handler):
        monkeypatch.setattr(runner, "handler_of", lambda _: handler)
        with writing() as db:
            job = service.enqueue(db, kind)
        runner.work("test", ["bulk"])
        with reading() as db:
            return service.get_job(db, job.id)

    return run


def test_a_crash_resumes_from_the_last_chunk_that_committed(run):
    seen = []

    def handler(job):
        seen.append(job.checkpoint)
        with job.chunk():
            job.checkpoint = "kept"
        if len(seen) == 1:
            with job.chunk():
                job.checkpoint = "rolled back"
                raise RuntimeError("secret")
        return {"tries": len(seen)}

    job = run(handler)
    assert (job.state, job.result, seen) == ("succeeded", {"tries": 2}, [None, "kept"])


def test_a_problem_fails_at_once_with_its_message(run):
    def handler(job):
        raise Invalid("Line 3 is wrong.")

    job = run(handler)
    assert (job.state, job.error, job.attempt) == ("failed", "Line 3 is wrong.", 1)


def test_waiting_is_not_a_crash(run):
    def handler(job):
        raise Later(60)

    job = run(handler)
    assert (job.state, job.crashes) == ("queued", 0)


def test_a_worker_that_lost_its_job_can_write_nothing(run):
    def handler(job):
        with writing() as db:
            service.requeue(db, jobs.c.id == job.id, delay_s=60)
        with job.chunk():
            job.checkpoint = "late"

    job = run(handler)
    assert (job.state, job.checkpoint) == ("queued", None)


def test_a_parent_goes_on_after_its_children(run):
    def handler(job):
        if job.params:
            return job.params
        if not job.checkpoint:
            with job.chunk() as db:
                service.enqueue_many(db, job.kind, [{"n": 1}, {"n": 2}], parent=job.id)
                job.checkpoint = True
        return {"sum": sum(child.result["n"] for child in job.wait_for_children())}

    assert run(handler).result == {"sum": 3}


def test_cancelling_a_parent_cancels_its_children(run):
    def handler(job):
        with job.chunk() as db:
            service.enqueue(db, job.kind, parent=job.id, delay_s=60)
        job.wait_for_children()

    parent = run(handler)
    with writing() as db:
        service.cancel(db, parent)
        assert db.scalars(select(jobs.c.state)).all() == ["cancelled", "cancelled"]


def test_a_job_that_a_folder_refuses_fails_with_the_cause(run, monkeypatch, tmp_path):
    (tmp_path / "incoming").touch()
    monkeypatch.setattr(storage, "_root", lambda: (LocalFileSystem(), str(tmp_path)))
    job = run(lambda _: storage.save("incoming/file", io.BytesIO()))
    assert job.state == "failed"
    assert "storage is not usable (File exists)" in job.error


def test_a_job_that_remote_storage_refuses_waits_and_says_so(run, monkeypatch):
    def handler(job):
        if job.params:
            storage.save("incoming/file", io.BytesIO())
        with job.chunk() as db:
            service.enqueue(db, job.kind, {"part": 1}, parent=job.id)
        job.wait_for_children()

    bucket = Mock(**{"open.side_effect": PermissionError})
    monkeypatch.setattr(storage, "_root", lambda: (bucket, "bucket"))
    parent = run(handler)
    with reading() as db:
        assert "storage is not usable" in service.what_parts_wait_out(db, parent.id)
    with pytest.raises(Problem, match="storage is not usable"):
        doctor.CHECKS["jobs"][0]()


def test_jobs_and_leases_outlast_a_clock_that_is_set_back(run, monkeypatch):
    def handler(job):
        if job.checkpoint is None:
            with job.chunk():
                job.checkpoint = "waited"
            raise Later(60)

    job = run(handler)
    with writing() as db:
        upsert_row(db, workers, {"name": "dead", "slots": {}, "device": "cpu", "seen_at": time.time()})
    monkeypatch.setattr(time, "time", lambda now=time.time: now() - HOUR_S)
    runner.work("test", ["bulk"])
    with reading() as db:
        assert service.get_job(db, job.id).state == "succeeded"
        assert live_workers(db) == []


def test_a_cpu_worker_leaves_the_gpu_queue_to_a_live_gpu_worker(run, monkeypatch):
    kind, ran = Kind("hear", queue="gpu"), []
    monkeypatch.setitem(KINDS, kind.name, kind)
    monkeypatch.setattr(runner, "handler_of", lambda _: ran.append)
    with writing() as db:
        service.enqueue(db, kind)
        upsert_row(
            db, workers, {"name": "g", "slots": {"gpu": 1}, "device": "cuda", "seen_at": time.time() + 9}
        )
    runner.work("test", ["gpu"], "cpu")
    assert not ran
    runner.work("g", ["gpu"], "cuda")
    assert ran


def test_a_hold_stops_everyone_but_its_job_and_that_jobs_children(run, monkeypatch):
    holder, steps = Kind("holder", holds_writes="Restoring"), []
    monkeypatch.setitem(KINDS, holder.name, holder)

    def handler(job):
        if job.kind == holder and not job.checkpoint:
            with job.chunk() as db:
                service.enqueue(db, KINDS["test"], {"name": "child"}, parent=job.id)
                job.checkpoint = True
        elif job.kind != holder and not job.params and not steps:
            # The hold begins while this earlier job is running.
            with job.chunk() as db:
                service.enqueue(db, holder, {"name": "holder"})
        job.wait_for_children()
        with job.chunk():
            steps.append(job.params.get("name", "earlier"))

    earlier = run(handler)
    assert (steps, earlier.state, earlier.crashes) == (["child", "holder"], "queued", 0)

    with writing() as db:
        held = service.enqueue(db, holder)
    with pytest.raises(WritesHeld, match=f"Restoring .job {held.id}"), writing():
        pass
    with writing(despite_hold=True) as db:
        service.cancel(db, held)
    with writing():
        pass


def test_the_folder_broker_passes_over_a_corrupt_message(tmp_path):
    (tmp_path / "0_empty.bulk.msg").touch()
    folders = {"data_folder_in": str(tmp_path), "data_folder_out": str(tmp_path)}
    with Connection(
        transport="segue.jobs.folder_transport:Transport", transport_options=folders
    ) as connection:
        queue = connection.SimpleQueue("bulk")
        queue.put({"n": 1})
        assert queue.get_nowait().payload == {"n": 1}
        with pytest.raises(Empty):
            queue.get_nowait()
    assert not list(tmp_path.glob("0_*"))


def test_a_new_analysis_does_not_wait_behind_a_backlog(run, monkeypatch):
    kind, seen = Kind("hear", queue="gpu"), []
    monkeypatch.setitem(KINDS, kind.name, kind)
    monkeypatch.setattr(runner, "handler_of", lambda _: lambda job: seen.append(job.params["n"]))
    with writing() as db:
        service.enqueue_many(db, kind, [{"n": n} for n in range(6)])
    runner.work("test", ["gpu"])
    assert seen == [0, 5, 1, 4, 2, 3]
