import json
import re
import signal
import socket
import sqlite3
import stat
import subprocess
import time
from contextlib import closing

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from segue.audio.synthetic import synthetic_clip
from tests.harness.servers import eventually
from tests.harness.service import Service, ok, refusal


def none_alive(processes):
    _, alive = psutil.wait_procs(processes, timeout=0)
    return not [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def test_the_demo_prints_a_line_that_recommends_and_ctrl_c_leaves_nothing(new_service):
    service = new_service(
        options=["--demo"], SEGUE_ADMIN_KEY="", SEGUE_DATABASE_URL="postgresql://127.0.0.1:1/real"
    )
    line = eventually(lambda: re.search(r"curl .*", service.log), 200)[0]
    reply = json.loads(
        subprocess.run(line + " --noproxy '*'", shell=True, check=True, capture_output=True).stdout
    )
    assert (len(reply["items"]), reply["fallback"]) == (20, None)
    assert all(item["artist"].startswith("Synthetic") for item in reply["items"])
    assert [path.name for path in service.data_dir.iterdir()] == ["demo"]
    key_file = service.data_dir / "demo" / "admin.key"
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    assert key_file.read_text() not in service.log

    processes = service.processes()
    service.process.send_signal(signal.SIGINT)
    assert service.process.wait(30) == 0
    assert none_alive(processes)


def test_two_processes_share_metrics_and_die_with_their_parent(new_service):
    service = new_service(options=["--processes", "2"], SEGUE_ACCESS_LOG="1", SEGUE_LISTENER_RATE_LIMIT="2")
    replies = [service.client(service.key).get("/users/u/recommendations") for _ in range(40)]
    samples = [
        sample
        for family in text_string_to_metric_families(service.get("/metrics").text)
        for sample in family.samples
    ]
    assert [
        s.value for s in samples if s.name == "segue_lists_total" and s.labels["fallback"] == "popular"
    ] == [40]
    logged = [json.loads(line) for line in service.log.splitlines() if line.startswith("{")]
    assert {reply.headers["x-request-id"] for reply in replies} <= {line.get("request_id") for line in logged}

    hasty = service.client(service.new_key(user="u"))
    assert "2 requests a second" in refusal(
        eventually(lambda: (r := hasty.get("/users/u")).is_error and r), 429
    )

    processes = service.wait_for_worker().processes()
    service.process.kill()
    eventually(lambda: none_alive(processes))


def test_idle_processes_end_and_new_data_is_still_rebuilt_without_being_asked(new_service):
    service = new_service(SEGUE_REBUILD_QUIET_S="0.5", SEGUE_WORKER_IDLE_S="1").wait_for_worker()
    eventually(lambda: not service.processes_of("segue_workers.consumer"))
    service.add_song("s", genres={"jazz": 1})
    service.play("u", "s")
    eventually(lambda: service.json("/status")["snapshot"])
    eventually(lambda: service.get("/users/u/profile").json().get("stale") is False)
    ok(service.post("/classify", files={"file": synthetic_clip(0, 0, seconds=1)}))
    assert "starting it again" not in service.log


def test_a_second_server_is_refused(sqlite_service, tmp_path):
    assert "Another `segue serve`" in sqlite_service.cli("serve", "--port", "0", check=False).stderr
    elsewhere = Service(tmp_path).cli("serve", "--port", sqlite_service.port, check=False)
    assert "already in use" in elsewhere.stderr
    ok(sqlite_service.get("/readyz"))


def test_a_database_from_a_newer_version_is_refused(stack, stack_env, tmp_path):
    service = Service(tmp_path, stack_env(stack))
    service.cli("migrate")
    service.sql(text("UPDATE alembic_version SET version_num = '9999'"))
    assert "newer version" in service.cli("serve", "--port", "0", check=False).stderr


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("SEGUE_DEVICE", "tpu", "SEGUE_DEVICE"),
        ("SEGUE_MODEL", __file__, "model"),
        ("SEGUE_DATABASE_URL", "postgresql://me:hunter2@127.0.0.1:1/db", "database"),
        ("SEGUE_DATABASE_URL", "mysql://me:hunter2@127.0.0.1:1/db", "SEGUE_DATABASE_URL"),
    ],
    ids=["device", "model", "unreachable", "unsupported"],
)
def test_a_bad_setting_stops_the_start_in_plain_words(tmp_path, setting, value, cause):
    run = Service(tmp_path, {setting: value}).cli("serve", "--port", "0", check=False)
    assert run.returncode == 1
    assert cause in run.stderr
    assert "hunter2" not in run.stderr
    assert "Traceback" not in run.stderr


def test_doctor_status_and_keys(service):
    assert "FAULT" not in service.cli("doctor").stdout
    service.play("u", "s")
    assert json.loads(service.cli("status", "--json").stdout)["plays"] == 1
    made = json.loads(service.cli("keys", "create", "--scope", "read", "--name", "[red]", "--json").stdout)
    assert "[red]" in service.cli("keys", "list").stdout
    service.cli("keys", "revoke", made["id"])
    refusal(service.client(made["key"]).get("/status"), 401)


def test_a_request_under_way_is_finished_before_the_service_stops(new_service):
    service, body = new_service(options=["--no-worker"]), b'{"plays": [{"user": "u", "song": "s"}]}'
    head = (
        f"POST /plays HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {service.key}\r\nExpect: 100-continue\r\n"
    )
    with socket.create_connection(("127.0.0.1", service.port), timeout=30) as connection:
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode())
        assert b"100 Continue" in connection.recv(100)
        service.process.terminate()
        time.sleep(1)
        connection.sendall(body)
        assert b"200 OK" in connection.recv(1000)
    assert service.process.wait(30) == 0
    assert service.start().play_counts("u") == {"s": 1}


def test_an_idle_worker_only_renews_its_lease(sqlite_service):
    with closing(sqlite3.connect(sqlite_service.data_dir / "segue.db")) as db:
        versions, until = set(), time.monotonic() + 3
        while time.monotonic() < until:
            versions.add(db.execute("PRAGMA data_version").fetchone())
            time.sleep(0.02)
    assert len(versions) <= 3
