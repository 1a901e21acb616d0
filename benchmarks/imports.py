"""Importing into a running service on each database, while a client keeps reading and writing.

python -m benchmarks.imports [TRIPLETS] [--rows 5000000] [--stack sqlite]

Without a file, it generates 100,000 named songs, and a history and timed plays of 300,000 rows each.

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
SONGS, LISTENS, LISTENERS = 100_000, 300_000, 5000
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


def generate(folder: Path) -> dict[str, list[str | Path]]:
    """The arguments of each import. A few songs have most of the listens."""
    rng, numbers = np.random.default_rng(0), pd.Series(range(SONGS))
    names = {"id": ("s", 1), "artist": ("Artist ", 30), "album": ("Album ", 10), "title": ("Song ", 1)}
    songs = pd.DataFrame({name: word + (numbers // size).astype(str) for name, (word, size) in names.items()})
    heard = songs.iloc[(SONGS * rng.random(LISTENS) ** 3).astype(int)]
    heard = heard.assign(
        at=1_500_000_000 + 211 * np.arange(LISTENS), user=rng.integers(0, LISTENERS, LISTENS)
    )
    songs.to_csv(folder / "songs.csv", index=False)
    heard[["artist", "album", "title", "at"]].to_csv(folder / "history.csv", index=False)
    heard.assign(song=heard["id"])[["user", "song", "at"]].to_csv(folder / "plays.csv", index=False)
    return {
        "songs with names": ["songs", folder / "songs.csv"],
        "a history": ["history", folder / "history.csv", "--user", "me"],
        "timed plays": ["plays", folder / "plays.csv"],
    }


def timed_import(
    service: Service, arguments: list[str | Path], servers: list[psutil.Process]
) -> tuple[float, ...]:
    """From the start of `segue import`, upload included, to its end."""
    reads, writes, peak = [], [], 0
    workers = service.processes_of("segue_workers.consumer")
    started, cpu = time.perf_counter(), cpu_seconds(servers)
    with ThreadPoolExecutor(1) as thread:
        command = thread.submit(
            subprocess.check_output, [SEGUE, "import", *arguments, "--json"], env=service.env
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


def measure(stack: str, runs: dict[str, list[str | Path]], counts: Path | None) -> None:
    with running(stack) as service:
        service.wait_for_worker()
        yardstick, servers = counts and pandas_rate(service, counts), psutil.Process().children()
        if yardstick:
            print(f"| {stack} | pandas | {yardstick:,.0f} | 1.0x | | | | |", flush=True)
        for run, arguments in runs.items():
            rate, *rest = timed_import(service, arguments, servers)
            ratio = f"{rate / yardstick:.1f}x" if yardstick else ""
            cells = [stack, run, f"{rate:,.0f}", ratio, *(f"{n:,.0f}" for n in rest)]
            print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("triplets", type=Path, nargs="?", help="user<TAB>song<TAB>plays")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--stack", choices=STACKS)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        path = args.triplets and args.triplets.resolve()
        if path and args.rows:
            path = Path(scratch) / "plays.tsv"
            with args.triplets.open("rb") as source, path.open("wb") as target:
                target.writelines(islice(source, args.rows))
        runs = (
            {run: ["plays", path] for run in ("first import", "repeat")} if path else generate(Path(scratch))
        )
        print(f"| {HEADINGS} |\n|---|---|{'---:|' * 6}")
        for stack in [args.stack] if args.stack else STACKS:
            measure(stack, runs, path)


if __name__ == "__main__":
    main()
