"""Lists a second on one core, beside implicit's ALS behind FastAPI: `python -m benchmarks.serving DATA`.

DATA holds songs.parquet and plays.tsv. Needs `wrk`, which runs on another core, as PostgreSQL does.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx
import polars as pl
import psutil

from benchmarks.stacks import data_parser, running
from tests.harness.servers import eventually, free_port

SERVER_CORE, CLIENT_CORE = sorted(os.sched_getaffinity(0))[:2]
CONNECTIONS = 8
LONG_HISTORY = 20_000
IN_A_SITTING = 500
# Each line of the file is a path, then for a POST a tab and the body.
SCRIPT = """
local requests, sent = {}, 0
function init(arguments)
  for line in io.lines(arguments[1]) do
    local path, body = line:match("([^\\t]*)\\t?(.*)")
    requests[#requests + 1] = body == "" and wrk.format("GET", path) or wrk.format("POST", path, nil, body)
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(summary, latency)
  local errors = summary.errors
  print(summary.requests, summary.duration, latency:percentile(50), latency:percentile(99),
    errors.status + errors.timeout + errors.read)
end
"""


class Load(NamedTuple):
    rate: float
    median_ms: float
    p99_ms: float
    cpu_ms: float  # the server's, a request: other work on the machine disturbs it least
    errors: int


def load(server, url, lines, *, key="", seconds=5, connections=CONNECTIONS):
    with tempfile.TemporaryDirectory() as folder:
        script, requests = Path(folder, "load.lua"), Path(folder, "requests")
        script.write_text(SCRIPT)
        requests.write_text("\n".join(lines))
        command = ["taskset", "-c", CLIENT_CORE, "wrk", "-t1", "-c", connections, "-d", seconds, "-s", script]
        command += ["--timeout", 30, "-H", f"Authorization: Bearer {key}", url, "--", requests]
        before = sum(server.cpu_times()[:2])
        output = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout
    count, duration_us, median_us, p99_us, errors = map(float, output.splitlines()[-1].split())
    cpu_ms = 1000 * (sum(server.cpu_times()[:2]) - before) / count
    return Load(count / duration_us * 1e6, median_us / 1000, p99_us / 1000, cpu_ms, int(errors))


def pin(process, core):
    for thread in process.threads():
        os.sched_setaffinity(thread.id, {core})
    return process


@contextmanager
def peer(data):
    port = free_port()
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    process = subprocess.Popen([sys.executable, "-m", "benchmarks.peer", data, str(port)], env=env)
    try:
        url = f"http://127.0.0.1:{port}"
        eventually(lambda: httpx.get(f"{url}/docs", trust_env=False), 600, ignore=httpx.TransportError)
        yield pin(psutil.Process(process.pid), SERVER_CORE), url
    finally:
        process.kill()
        process.wait()


def fill(service, data):
    for kind, name in (("songs", "songs.parquet"), ("plays", "plays.tsv")):
        with (data / name).open("rb") as file:
            service.finish(service.post(f"/imports/{kind}", files={"file": file}), timeout=3600)


def other_requests(users, songs):
    """By name, requests that must stay within five times the default's latency."""
    strategies = "popular", "trending", "newest", "content", "eda-umda", "eda-permutation"
    options = [f"strategy={name}" for name in strategies]
    options += ["genre=jazz", "songs=new", "not_tag=explicit", "heard=only", "shuffle=0.5", "format=m3u8"]
    kinds = {f"`{text}`": [f"/users/{user}/recommendations?{text}" for user in users] for text in options}
    for by in ("both", "listeners", "sound"):
        kinds[f"similar, `by={by}`"] = [f"/songs/{song}/similar?by={by}" for song in songs]
    kinds["radio"] = [f"/songs/{song}/radio?n=20" for song in songs]
    kinds["the next song"] = [f"/users/{user}/next" for user in users[-IN_A_SITTING:]]
    for name, size in (("seeds", 5), ("session", 5), ("candidates", 100)):
        bodies = ({"user": user, name: random.sample(songs, size)} for user in users[:2000])
        kinds[f"`{name}` of {size}"] = [f"/recommendations\t{json.dumps(body)}" for body in bodies]
    return kinds | {f"a listener with {LONG_HISTORY:,} songs": ["/users/collector/recommendations"]}


def measure(service, peer_load, users, songs, seconds):
    """Print the tables for a filled and rebuilt service."""
    defaults = [f"/users/{user}/recommendations" for user in users]
    started = time.perf_counter()
    service.start().json(defaults[0])
    start_s = time.perf_counter() - started
    server = pin(service.processes_of("segue.server")[0], SERVER_CORE)
    for process in psutil.Process().children(recursive=True):
        if process.name() == "postgres":
            pin(process, CLIENT_CORE)
    key = service.new_key("read")

    def run(lines, **how):
        return load(server, service.url, lines, key=key, **{"seconds": seconds} | how)

    run(defaults[::-1])
    print("| server | lists a second | times the peer | p99 | CPU a list | errors |\n" + "|---" * 6 + "|")
    for name, result in (("implicit's ALS", peer_load(defaults)), ("Segue", run(defaults))):
        if name != "Segue":
            peer_rate = result.rate
        print(
            f"| {name} | {result.rate:,.0f} | {result.rate / peer_rate:.2f} | {result.p99_ms:.1f} ms"
            f" | {result.cpu_ms:.3f} ms | {result.errors} |"
        )
    memory = server.memory_full_info()
    print(
        f"\nFrom `segue serve` to the first list: {start_s:.1f} s. The API process holds"
        f" {memory.rss / 1e6:,.0f} MB, of which {memory.shared / 1e6:,.0f} MB are shared files.\n"
    )

    for start in range(0, LONG_HISTORY, 10_000):
        service.play("collector", *songs[start : start + 10_000])
    for user in users[:10_000][-IN_A_SITTING:]:
        service.play(user, *random.sample(songs, 5))
    print("| request, one at a time | median | times the default | errors |\n" + "|---" * 4 + "|")
    default_ms = None
    for name, lines in ({"the default": defaults} | other_requests(users[:10_000], songs)).items():
        result = run(lines, seconds=1, connections=1)
        default_ms = default_ms or result.median_ms
        print(
            f"| {name} | {result.median_ms:.2f} ms | {result.median_ms / default_ms:.1f} | {result.errors} |"
        )


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--seconds", type=int, default=5)
    arguments = parser.parse_args()
    data, seconds = arguments.data, arguments.seconds
    random.seed(0)
    users = pl.scan_csv(data / "plays.tsv", separator="\t", has_header=False).select(
        pl.first().unique().sort()
    )
    users = users.collect().to_series().to_list()
    songs = (
        pl.read_parquet(data / "songs.parquet", columns=["id"])["id"].sample(LONG_HISTORY, seed=0).to_list()
    )

    def peer_load(lines):
        with peer(data) as (server, url):
            load(server, url, lines[::-1], seconds=1)
            return load(server, url, lines, seconds=seconds)

    with running(arguments.stack, SEGUE_WORKER_PROCESSES="2") as service:
        fill(service, data)
        service.finish(service.post("/rebuilds"), timeout=3600)
        service.stop()
        measure(service, peer_load, users[:100_000], songs, seconds)


if __name__ == "__main__":
    main()
