import os
import shutil
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from sqlalchemy import func, select

from segue.audio.synthetic import synthetic_clip
from segue.jobs.tables import jobs
from tests.harness.faults import Load, possible_faults
from tests.harness.servers import Postgres, Redis, eventually
from tests.harness.service import ok, refusal


@pytest.fixture(scope="module")
def own_servers():
    """Not the shared ones, since these get stopped."""
    with Postgres() as postgres, Redis() as redis:
        yield postgres, redis


def start_on(new_service, postgres, redis):
    return new_service(SEGUE_DATABASE_URL=postgres.new_database(), SEGUE_BROKER_URL=redis.new_database())


def test_nothing_acknowledged_is_lost(new_service, stack, request):
    servers = request.getfixturevalue("own_servers") if stack == "postgresql" else ()
    service = (start_on(new_service, *servers) if servers else new_service()).wait_for_worker()
    with Load(service) as load:
        for fault in possible_faults(service, *servers).values():
            acknowledged = load.plays.total()
            eventually(lambda before=acknowledged: load.faults or load.plays.total() > before + 10)
            fault()
    assert load.retries
    load.check()


def test_the_service_outlasts_its_broker_and_its_database(new_service, own_servers):
    postgres, redis = own_servers
    service = start_on(new_service, postgres, redis).wait_for_worker()
    redis.stop()
    try:
        service.play("u", "a")
        service.play("v", "a", "b")
        assert [item["id"] for item in service.json("/users/u/recommendations")["items"]] == ["b"]
        upload = service.upload("a", synthetic_clip(0, 0))
        assert "Start Redis" in service.cli("doctor", check=False).stdout
    finally:
        redis.start()
    service.finish(upload)

    postgres.stop()
    try:
        play = {"plays": [{"user": "u", "song": "b"}]}
        for reply in (
            service.get("/readyz"),
            service.post("/plays", json=play),
            service.get("/users/u/recommendations"),
            service.upload("b", synthetic_clip(1, 0)),
        ):
            assert "database" in refusal(reply, 503)
            assert reply.headers["retry-after"]
        ok(service.get("/healthz"))
        assert len(list(service.data_dir.glob("storage/audio/*"))) == 1
    finally:
        postgres.start()
    eventually(lambda: service.get("/readyz").is_success)
    service.finish(service.upload("b", synthetic_clip(1, 0)))
    assert service.play_counts("u") == {"a": 1}


def test_a_crowd_is_served_without_a_lost_snapshot_which_is_then_rebuilt(new_service):
    service = new_service("postgresql").wait_for_worker()
    service.play("u", "a")
    service.play("v", "a", "b")
    lost = service.rebuild()["result"]["snapshot"]["name"]
    service.stop()
    shutil.rmtree(service.data_dir / "storage" / "snapshots" / lost)
    service.start()
    # More clients than the pool has connections, all waiting for the one that finds the snapshot gone.
    with ThreadPoolExecutor(30) as clients:
        lists = list(clients.map(service.json, ["/users/u/recommendations"] * 30))
    assert {page["items"][0]["id"] for page in lists} == {"b"}
    assert len(service.items("/jobs", kind="rebuild")) == 2
    eventually(lambda: service.json("/status")["snapshot"]["name"] != lost)
    assert "database" not in service.log


@pytest.fixture
def small_disk():
    # Not under pytest's folder, which PostgreSQL's user cannot enter.
    disk = Path(tempfile.mkdtemp(prefix="segue-test-"))
    if (
        not shutil.which("mount")
        or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", disk]).returncode
    ):
        pytest.skip("Mounting a small disk to fill takes root, on Linux.")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)
    disk.rmdir()


def fill(disk):
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    return disk / "filler"


def test_a_full_disk_refuses_writes_until_there_is_room(small_disk, new_service):
    service = new_service(SEGUE_DATA_DIR=str(small_disk)).wait_for_worker()
    service.play("u", "a")
    filler = fill(small_disk)
    assert "disk is full" in refusal(service.get("/readyz"), 503)
    assert "disk is full" in refusal(service.upload("a", synthetic_clip(0, 0)), 503)
    many = {"plays": [{"user": "u", "song": f"s{n}"} for n in range(10_000)]}
    assert "disk is full" in refusal(service.post("/plays", json=many), 503)
    assert service.play_counts("u") == {"a": 1}
    ok(service.get("/users/u/recommendations"))

    filler.unlink()
    eventually(lambda: service.get("/readyz").is_success)
    service.finish(service.upload("a", synthetic_clip(0, 0)))


def test_postgresql_with_a_full_disk_of_its_own(small_disk, new_service, own_servers):
    postgres, redis = own_servers
    url = postgres.new_database(folder=small_disk)
    service = new_service(SEGUE_DATABASE_URL=url, SEGUE_BROKER_URL=redis.new_database())
    service.play("u", "a")
    filler = fill(small_disk)
    many = {"plays": [{"user": "u", "song": f"s{n}", "id": str(n)} for n in range(10_000)]}
    for reply in (service.post("/plays", json=many), service.get("/readyz")):
        assert "disk is full" in refusal(reply, 503)
        assert reply.headers["retry-after"]
    assert service.play_counts("u") == {"a": 1}

    filler.unlink()
    eventually(lambda: service.get("/readyz").is_success)
    ok(service.post("/plays", json=many))
    assert service.json("/status")["plays"] == 10_001
    service.kill()
    postgres.drop_database(url)


def test_a_file_that_hangs_or_kills_its_decoder_fails_alone(new_service):
    service = new_service(options=["--no-worker"], SEGUE_JOB_STALL_S="2")
    assert "No worker" in refusal(service.post("/classify", files={"file": synthetic_clip(0, 0)}), 503)
    bad = service.upload("bad", synthetic_clip(0, 0))
    # Opening a pipe that nobody writes to never returns.
    [file] = (service.data_dir / "storage" / "audio").iterdir()
    file.unlink()
    os.mkfifo(file)
    good = [service.upload(f"good-{n}", synthetic_clip(n, 0, seconds=1)) for n in range(3)]
    service.add_worker("--queue", "gpu")

    eventually(lambda: service.json(bad.headers["location"])["state"] == "running")
    time.sleep(0.2)
    service.processes_of("segue_workers.consumer")[0].send_signal(signal.SIGSEGV)
    assert "it hung" in service.finish(bad, "failed")["error"]
    assert service.sql(select(func.max(jobs.c.attempt))) == [(3,)]
    assert service.json("/songs/bad")["analysis"] == "failed"
    for upload in good:
        service.finish(upload)
