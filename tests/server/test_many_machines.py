"""The shape of docker-compose.yml, as processes that share no folder, and the files that deploy Segue."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from sqlalchemy import select

from segue.audio.synthetic import synthetic_clip
from segue.jobs.tables import jobs
from tests.harness.servers import SeaweedS3, eventually
from tests.harness.service import family, kill_family, ok

ROOT = Path(__file__).parents[2]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH.")


def frozen_mid_job(service, worker):
    """Freeze the worker if it holds a job, so that it cannot finish before it is killed."""
    processes = family(worker)
    for process in processes:
        process.suspend()
    if service.items("/jobs", state="running"):
        return True
    for process in processes:
        process.resume()
    return False


@pytest.fixture
def s3():
    with SeaweedS3() as server:
        yield server


@needs("weed")
def test_two_servers_and_two_workers_act_as_one(s3, new_service, stack_env, tmp_path):
    shared = (
        stack_env("postgresql") | s3.env | {"SEGUE_STORAGE_URL": "s3://segue", "SEGUE_ADMIN_KEY": "shared"}
    )
    first, second = (new_service(options=["--no-worker"], **shared) for _ in range(2))
    clips = {f"s{n}": synthetic_clip(n % 6, n, seconds=3) for n in range(90)}
    for number, (song, clip) in enumerate(clips.items()):
        ok((first, second)[number % 2].upload(song, clip))
    for user in range(30):
        first.play(f"u{user}", *list(clips)[user % 6 :: 6][user % 4 :][:8])

    doomed = first.add_worker(SEGUE_DATA_DIR=str(tmp_path / "doomed"))
    eventually(lambda: frozen_mid_job(first, doomed))
    kill_family(doomed)
    for name in ("one", "two"):
        first.add_worker(SEGUE_DATA_DIR=str(tmp_path / name), SEGUE_REBUILD_QUIET_S="3")
    first.settle()
    assert second.json("/status")["analysed"] == len(clips)
    assert first.sql(select(jobs.c.id).where(jobs.c.attempt > 1, jobs.c.kind == "analyse"))

    def rebuilds():
        return [job["state"] for job in first.items("/jobs", kind="rebuild")]

    eventually(
        lambda: (
            first.get("/users/u0/profile").json().get("stale") is False and set(rebuilds()) == {"succeeded"}
        )
    )
    before = len(rebuilds())
    second.play("u0", "s1")
    eventually(lambda: rebuilds() == ["succeeded"] * (before + 1))
    for path in (
        "/users/u0/recommendations",
        "/users/u7/recommendations?strategy=eda-umda",
        "/songs/s3/similar",
    ):
        assert len(first.json(path)["items"]) == 20
        assert first.json(path) == second.json(path)
    assert second.get("/songs/s0/audio").content == clips["s0"]
    assert (
        ok(second.post("/classify", files={"file": clips["s0"]}))["genre"] == first.json("/songs/s0")["genre"]
    )
    assert len(rebuilds()) == before + 1
    assert not (first.data_dir / "storage").exists()


def compose_config(folder, *options):
    command = [shutil.which("docker-compose"), *options, "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True)


@needs("docker-compose")
def test_the_compose_file_is_valid_and_has_no_default_password(tmp_path):
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    assert "scripts/make-env" in compose_config(tmp_path).stderr
    subprocess.run([tmp_path / "scripts" / "make-env"], check=True)
    with (tmp_path / ".env").open("a") as settings:
        settings.write("SEGUE_FETCH_PROVIDERS=deezer\n")
    services = json.loads(compose_config(tmp_path, "--profile", "gpu").stdout)["services"]
    assert all(service["healthcheck"]["test"] for service in services.values())
    # Docker Engine refuses it before version 25.
    assert not any("start_interval" in service["healthcheck"] for service in services.values())
    assert [port["host_ip"] for service in services.values() for port in service.get("ports", [])] == [
        "127.0.0.1"
    ]
    for name in ("api", "worker", "gpu-worker"):
        assert services[name]["environment"]["SEGUE_FETCH_PROVIDERS"] == "deezer"
        assert f" AS {services[name]['build']['target']}\n" in (ROOT / "Dockerfile").read_text()


@needs("docker-compose")
def test_the_home_compose_file_mounts_the_music_read_only(tmp_path):
    shutil.copy(ROOT / "docker-compose.home.yml", tmp_path / "docker-compose.yml")
    (tmp_path / ".env").write_text("MUSIC=/srv/my music\nSEGUE_SECRET=sesame\n")
    services = json.loads(compose_config(tmp_path).stdout)["services"]
    assert [name for name, service in services.items() if "sesame" in str(service)] == ["segue"]
    for service in services.values():
        (music,) = (volume for volume in service["volumes"] if volume["type"] == "bind")
        assert (music["source"], music["read_only"]) == ("/srv/my music", True)


@needs("systemd-analyze")
def test_the_systemd_units_are_valid():
    units = sorted((ROOT / "deploy").iterdir())
    checked = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert (len(units), checked.returncode) == (3, 0), checked.stderr
    # A setting that it does not know is only a warning.
    assert "segue" not in checked.stderr
