"""What a home server costs, idle and while one listener plays, and what a list waits after every song has
changed: `python -m benchmarks.household [--songs 30000] [--scrobbles 10]`. It takes about 35 minutes."""

import argparse
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import polars as pl
import psutil

from benchmarks.generate import generate
from benchmarks.stacks import running
from segue.core.units import HOUR_S
from tests.harness.service import ok

SCROBBLE_EVERY_S = 180
IDLE_AFTER_S, IDLE_FOR_S = 60, 30
# Empty, so that the service runs on its own defaults and not the tests'.
DEFAULTS = dict.fromkeys(
    (
        f"SEGUE_{name}"
        for name in ("REBUILD_QUIET_S", "REBUILD_LONGEST_WAIT_S", "WORKER_IDLE_S", "WORKER_PROCESSES")
    ),
    "",
)


def totals(service):
    """Seconds of CPU and bytes written so far, ended processes included; the memory held now; and the part
    of that which is not files, and so cannot be reclaimed."""
    cpu_s = written = memory = anonymous = 0
    for process in service.processes():
        with suppress(psutil.NoSuchProcess):
            cpu_s += sum(process.cpu_times()[:4])
            written += process.io_counters().write_bytes
            memory += process.memory_full_info().pss
            anonymous += sum(part.anonymous for part in process.memory_maps())
    return cpu_s, written, memory, anonymous


def measure(service, name, work):
    started, (cpu_before, written_before, *_) = time.monotonic(), totals(service)
    work()
    seconds, (cpu_s, written, *memory) = time.monotonic() - started, totals(service)
    megabytes_an_hour = (written - written_before) / 1e6 * HOUR_S / seconds
    held = " | ".join(f"{part / 1e6:.0f}" for part in memory)
    print(f"| {name} | {held} | {(cpu_s - cpu_before) / seconds:.2%} | {megabytes_an_hour:.0f} |", flush=True)


def scrobble(service, times):
    for number in range(times):
        service.play("user-0", f"song-{number}")
        ok(service.get("/users/user-0/recommendations"))
        time.sleep(SCROBBLE_EVERY_S)


def slowest_list_after_renaming(service, data):
    renamed = pl.read_parquet(data / "songs.parquet").select("id", title="New " + pl.col("title"))
    service.finish(service.post("/imports/songs", files={"file": renamed.write_csv().encode()}))
    waits = []
    for _ in range(100):
        started = time.perf_counter()
        assert service.json("/users/user-0/recommendations")["items"][0]["title"].startswith("New")
        waits.append(time.perf_counter() - started)
    return max(waits)


def main(songs, scrobbles):
    with tempfile.TemporaryDirectory() as folder, running("sqlite", **DEFAULTS) as service:
        generate(data := Path(folder), users=4, songs=songs)
        service.cli("import", "songs", data / "songs.parquet")
        service.cli("import", "plays", data / "plays.tsv")
        service.rebuild()
        service.settle()
        ok(service.get("/users/user-0/recommendations"))
        time.sleep(IDLE_AFTER_S)
        print(f"| {songs:,} songs | memory (PSS), MB | not files | of a core | written, MB an hour |")
        print("|---" + "|--:" * 4 + "|")
        measure(service, "idle", lambda: time.sleep(IDLE_FOR_S))
        measure(service, "a scrobble every 3 minutes", lambda: scrobble(service, scrobbles))
        wait_ms = 1000 * slowest_list_after_renaming(service, data)
        print(f"\nThe slowest list after an import that renames every song: {wait_ms:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--songs", type=int, default=30_000)
    parser.add_argument("--scrobbles", type=int, default=10)
    main(**vars(parser.parse_args()))
