"""Programs that call a service through clients generated from its OpenAPI description.

Each runs in `folder`, with SEGUE_URL and SEGUE_KEY set, and gives what it printed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

TYPESCRIPT = Path(__file__).with_name("typescript")


def run_python(service, folder, source):
    """The client is the package `segue_client`."""
    generate = [sys.executable, "-m", "openapi_python_client", "generate", "--meta=none"]
    generate += [
        "--path=openapi.json",
        "--output-path=segue_client",
        "--fail-on-warning",
        "--config=config.json",
    ]
    (folder / "config.json").write_text('{"post_hooks": []}')
    (folder / "program.py").write_text(source)
    return _run(service, folder, generate, [sys.executable, "program.py"])


def run_typescript(service, folder, source):
    """The types are in `./segue.js`, for `openapi-fetch`. It must compile under `--strict`."""
    assert (TYPESCRIPT / "node_modules").is_dir(), "Run scripts/install-test-programs."
    (folder / "node_modules").symlink_to(TYPESCRIPT / "node_modules")
    shutil.copy(TYPESCRIPT / "package.json", folder)
    (folder / "program.ts").write_text(source)
    (folder / "node.d.ts").write_text("declare const process: { env: Record<string, string> };")
    generate = ["node_modules/.bin/openapi-typescript", "openapi.json", "--output", "segue.d.ts"]
    build = ["node_modules/.bin/tsc", "--strict", "--target", "es2022", "--module", "nodenext"]
    return _run(service, folder, generate, [*build, "node.d.ts", "program.ts"], ["node", "program.js"])


def _run(service, folder, *commands):
    (folder / "openapi.json").write_bytes(service.get("/openapi.json").content)
    env = os.environ | {"SEGUE_URL": service.url, "SEGUE_KEY": service.key, "NO_PROXY": "127.0.0.1"}
    for command in commands:
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
