"""Schemathesis against the service's own OpenAPI description."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from segue.audio.synthetic import synthetic_clip

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


# Thousands of requests, which on a busy machine outlast the usual limit.
@pytest.mark.timeout(900)
def test_no_request_gets_a_5xx_or_a_reply_outside_the_schema(new_service, stack, stand_in, host, tmp_path):
    service = new_service(stack, options=["--no-worker"])
    worker = service.add_worker()
    service.finish(service.upload("0", synthetic_clip(0, 0)))
    service.play("0", "0", "1")
    service.rebuild()
    # From here only clips are classified: no job may run that would fetch a URL that was made up.
    worker.terminate()
    worker.wait()
    service.add_worker("--queue", "interactive")
    service.wait_for_worker()
    stand_in.faults["ping"] = lambda query: {}
    listenbrainz = {"valid": True, "user_name": "there"}
    host.answer = lambda request: listenbrainz if request.path.startswith("/1/") else (404, {})
    env = {"SUBSONIC_URL": stand_in.url, "LISTENBRAINZ_URL": host.url, "JELLYFIN_URL": host.url}
    env["SCHEMATHESIS_HOOKS"] = str(Path(__file__).with_name("schemathesis_hooks.py"))

    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {service.key}", "--checks", CHECKS, "--seed", "1"]
    # Boundary values take the longest, so only the stricter database gets them.
    phases = "examples,coverage,fuzzing" if stack == "postgresql" else "examples,fuzzing"
    command += ["--max-examples=15", f"--phases={phases}", "--generation-database=none"]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=os.environ | env)
    tracebacks = "".join(re.findall(r".*traceback.*", service.log))
    assert run.returncode == 0, run.stdout[-8000:] + tracebacks[-3000:]
    assert stand_in.asked and host.asked
