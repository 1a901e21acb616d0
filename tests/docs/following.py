"""Running a page's commands as written, on small stand-ins for the reader's own files."""

import os
import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
# These install, need Docker or a GPU, or are benchmarks, which no test times.
NOT_RUN = re.compile(r"^(scripts/|docker |SEGUE_DEVICE=cuda |\S*python -m benchmarks).*\n", re.M)
# A refusal must fail, and what serves until Ctrl-C is stopped once it says that it is ready.
PRELUDE = """
curl() { command curl --silent --show-error --fail-with-body "$@"; }
segue() {
  case $1 in serve) set -- "$@" --port 0 ;; worker) ;; *) command segue "$@"; return ;; esac
  : > started.log
  SEGUE_DATA_DIR=$PWD/started env segue "$@" >> started.log 2>&1 &
  until grep -q -e 'is serving at' -e 'worker runs' started.log; do
    kill -0 $! || { cat started.log; return 1; }
    sleep 0.1
  done
  kill $!
  wait $! || true
}
"""


def code_of(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S))


def commands_of(page):
    return NOT_RUN.sub("", code_of(page, "sh"))


def follow(page, home, service=None, replacing=None, typed=""):
    script = commands_of(page).replace(".venv/bin/", "")
    for written, here in (replacing or {}).items():
        assert written in script
        script = script.replace(written, here)
    env = service.env | {"KEY": service.key} if service else dict(os.environ)
    env |= {"HOME": str(home), "PATH": f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"}
    env |= {"no_proxy": "127.0.0.1"}
    if service:
        script = script.replace("http://127.0.0.1:8000", service.url)
    command = ["bash", "-euo", "pipefail", "-c", PRELUDE + script]
    run = subprocess.run(command, cwd=home, env=env, input=typed, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout
