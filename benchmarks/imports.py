"""Importing plays into a running service on each database, while a client keeps reading and writing.

python -m benchmarks.imports TRIPLETS [--rows 5000000] [--stack sqlite]

`--rows 0` takes the whole file. The yardstick is pandas' `to_sql` into one table keyed by user and song, in
the same database, on the first 300,000 rows. It checks nothing and cannot replace a count.
"""

import argparse
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

from benchmarks.stacks import STACKS, running
from tests.harness.service import SEGUE, Service

PANDAS_ROWS = 300_000
HEADINGS = "database | run | rows/s | against pandas | rows/CPU s | worker MB | read p99 ms | write p99 ms"


def pandas_rate(service: Service, path: Path) -> float:
    engine = service.database().execution_options(isolation_level="SERIALIZABLE")
    with engine.begin() as db:
        db.exec_driver_sql("CREATE TABLE yardstick (u TEXT, s TEXT, n BIGINT, PRIMARY KEY (u, s))")
    started, rows = time.perf_counter(), 0
    for chunk in pd.read_csv(path, sep="\t", names=["u", "s", "n"], chunksize=20_000, nrows=PANDAS_ROWS):
        chunk.to_sql("yardstick", engine, if_exists="append", index=False)
        rows += len(chunk)
    return rows / (time.perf_counter() - started)


def cpu_seconds(roots: list[psutil.Process]) -> float:
    total = 0.0
    for process in [process for root in roots for process in (root, *root.children(recursive=True))]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def timed_import(service: Service, path: Path, servers: list[psutil.Process]) -> tuple[float, ...]:
    """From the start of `segue import plays`, upload included, to its end."""
    reads, writes, peak = [], [], 0
    workers = service.processes_of("segue_workers.consumer")
    started, cpu = time.perf_counter(), cpu_seconds(servers)
    with ThreadPoolExecutor(1) as thread:
        command = thread.submit(
            subprocess.check_output, [SEGUE, "import", "plays", path, "--json"], env=service.env
        )
        while not command.done():
            for times, call in ((writes, service.play), (reads, lambda user, _: service.play_counts(user))):
                asked = time.perf_counter()
                call("bystander", "a song")
                times.append(time.perf_counter() - asked)
            peak = max(peak, *(worker.memory_info().rss for worker in workers))
            time.sleep(0.1)
    seconds, cpu = time.perf_counter() - started, cpu_seconds(servers) - cpu
    rows = json.loads(command.result())["result"]["imported"]
    return rows / seconds, rows / cpu, peak / 1e6, *(1000 * np.percentile(t, 99) for t in (reads, writes))


def measure(stack: str, path: Path) -> None:
    with running(stack) as service:
        yardstick, servers = pandas_rate(service, path), psutil.Process().children()
        print(f"| {stack} | pandas | {yardstick:,.0f} | 1.0x | | | | |", flush=True)
        for run in ("first import", "repeat"):
            rate, *rest = timed_import(service, path, servers)
            cells = [stack, run, f"{rate:,.0f}", f"{rate / yardstick:.1f}x", *(f"{n:,.0f}" for n in rest)]
            print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("triplets", type=Path, help="user<TAB>song<TAB>plays")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--stack", choices=STACKS)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        path = args.triplets.resolve()
        if args.rows:
            path = Path(scratch) / "plays.tsv"
            with args.triplets.open("rb") as source, path.open("wb") as target:
                target.writelines(islice(source, args.rows))
        print(f"| {HEADINGS} |\n|---|---|{'---:|' * 6}")
        for stack in [args.stack] if args.stack else STACKS:
            measure(stack, path)


if __name__ == "__main__":
    main()
