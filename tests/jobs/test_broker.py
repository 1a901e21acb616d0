"""Redis, which only wakes workers and tells monitors of their jobs."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import redis
from kombu import Connection

from segue.jobs.broker import REDIS_OPTIONS
from tests.harness.proxy import Proxy
from tests.harness.servers import Redis, eventually, free_port
from tests.harness.service import ok


def test_a_consumer_reads_on_after_redis_went_away_at_its_acknowledgement():
    with Redis() as server, Connection(server.new_database(), transport_options=REDIS_OPTIONS) as connection:
        queue = connection.SimpleQueue("bulk")
        queue.consumer.qos(prefetch_count=1)
        queue.put({})
        message = queue.get(timeout=60)
        server.stop()
        # Celery logs "Couldn't ack" and carries on.
        with suppress(redis.ConnectionError):
            message.ack()
        server.start()
        assert queue.channel.qos.can_consume()


def test_jobs_run_behind_a_silent_proxy_and_doctor_names_the_broker(new_service, redis_server):
    with Proxy(redis_server.port) as proxy:
        url = redis_server.new_database().replace(str(redis_server.port), str(proxy.port), 1)
        service = new_service(SEGUE_BROKER_URL=url).wait_for_worker()
        service.finish(service.post("/exports"))
        proxy.fall_silent()
        service.finish(service.post("/exports"))
        assert "Start Redis" in service.cli("doctor", check=False).stdout


def test_flower_shows_each_job_by_its_kind_id_and_outcome(running_service, tmp_path):
    service, port = running_service("postgresql"), free_port()
    command = [
        Path(sys.executable).with_name("celery"),
        "--broker",
        service.env["SEGUE_BROKER_URL"],
        "flower",
    ]
    command += ["--address=127.0.0.1", f"--port={port}", "--basic-auth=me:pw"]
    api = httpx.Client(
        base_url=f"http://127.0.0.1:{port}/api", auth=("me", "pw"), trust_env=False, timeout=60
    )
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as flower:
        try:
            eventually(lambda: True in ok(api.get("/workers?status=1")).values(), ignore=httpx.TransportError)
            service.play("private-name", "s")
            jobs = {
                "SUCCESS": service.finish(service.post("/users/private-name/profile/rebuild")),
                "FAILURE": service.finish(service.upload("s", b"not audio"), "failed"),
            }
            expected = {str(job["id"]): (job["kind"], state) for state, job in jobs.items()}

            def shown():
                return {uuid: (task["name"], task["state"]) for uuid, task in ok(api.get("/tasks")).items()}

            eventually(lambda: expected.items() <= shown().items())
            assert "segue.work" not in api.get("/tasks").text
            assert "private-name" not in api.get("/tasks").text
        finally:
            flower.kill()
