"""A full rebuild's time and memory, step by step: `python -m benchmarks.rebuild DATA`.

DATA holds songs.parquet and plays.tsv. The rebuild is a real service's; implicit's fit runs after it.
"""

import os
import threading
import time
from contextlib import suppress

import numpy as np
import polars as pl
import psutil
from implicit.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

from benchmarks.peer import read_plays
from benchmarks.serving import CONNECTIONS, fill, load
from benchmarks.stacks import data_parser, running
from segue.engine import sound
from segue.engine.inputs import Vectors
from segue.engine.nearest import nearest
from segue.engine.settings import SETTINGS

SOUND_NEIGHBOURS = SETTINGS.content.sound_neighbours


def peak_memory(service, action):
    """What the action returns, and the most MB that the workers held between them meanwhile."""
    peak, done = 0, threading.Event()

    def watch():
        nonlocal peak
        while not done.wait(0.1):
            with suppress(psutil.Error):
                memory = [process.memory_info() for process in service.processes_of("segue_workers.consumer")]
                peak = max(peak, sum(used.rss - used.shared for used in memory))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        return action(), peak / 1e6
    finally:
        done.set()
        watcher.join()


def sound_recall(data, sample=500):
    """The share of a sample's exact neighbours that the index finds."""
    embeddings = pl.read_parquet(data / "songs.parquet", columns=["embedding"])["embedding"].to_numpy()
    rows = np.arange(len(embeddings), dtype=np.int32)
    vectors = sound.encode({"e": sound.fit_encoder(embeddings)}, {"e": Vectors(rows, embeddings)}, len(rows))
    found, _ = nearest(vectors, SOUND_NEIGHBOURS, above=sound.UNRELATED)
    shares = []
    for song in np.random.default_rng(0).choice(rows, min(sample, len(rows)), replace=False):
        cosines = vectors @ vectors[song]
        cosines[song] = -1
        shares.append(
            np.isin(np.argpartition(-cosines, SOUND_NEIGHBOURS)[:SOUND_NEIGHBOURS], found[song]).mean()
        )
    return np.mean(shares)


def reads_during(service, users, start_job):
    """Readers' p99 while idle and while a job runs, and the errors then."""
    lines, server = (
        [f"/users/{user}/recommendations" for user in users],
        service.processes_of("segue.server")[0],
    )
    service.json(lines[0])
    idle = load(server, service.url, lines, key=service.key, seconds=3)
    job = start_job()
    busy = load(server, service.url, lines, key=service.key, seconds=15)
    service.delete(f"/jobs/{job.json()['id']}")
    service.settle()
    return f"{idle.p99_ms:.1f} ms | {busy.p99_ms:.1f} ms | {busy.p99_ms / idle.p99_ms:.1f} | {busy.errors}"


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--reads", action="store_true", help="also time lists during a rebuild and an import")
    arguments = parser.parse_args()
    data = arguments.data
    with running(arguments.stack, SEGUE_WORKER_PROCESSES="2") as service:
        fill(service, data)
        job, megabytes = peak_memory(service, lambda: service.finish(service.post("/rebuilds"), timeout=7200))
        built = job["result"]["snapshot"]
        print(f"{built['songs']:,} songs, {built['listeners']:,} listeners, {os.cpu_count()} cores\n")
        print("| step | seconds |\n|---|---|")
        for step, seconds in built["seconds"].items():
            print(f"| {step} | {seconds:.1f} |")
        print(f"| the whole rebuild, with both EDAs beside these | {job['result']['seconds']:.1f} |")
        print(f"\nThe workers' peak memory: {megabytes:,.0f} MB.")
        users, _, counts = read_plays(data)
        if arguments.reads:
            print(
                f"\n| {CONNECTIONS} readers during | p99, idle | p99 then | ratio | errors |\n"
                + "|---" * 5
                + "|"
            )
            print(
                f"| a rebuild | {reads_during(service, users[:100_000], lambda: service.post('/rebuilds'))} |"
            )
            with (data / "plays.tsv").open("rb") as file:
                during = reads_during(
                    service,
                    users[:100_000],
                    lambda: service.post("/imports/plays?source=again", files={"file": file}),
                )
            print(f"| an import of plays | {during} |")

    with threadpool_limits(1, "blas"):
        started = time.perf_counter()
        AlternatingLeastSquares(random_state=0).fit(counts, show_progress=False)
        als_s = time.perf_counter() - started
    ratio = als_s / built["seconds"]["co-listening"]
    print(f"\nimplicit's default fit: {als_s:.1f} s, {ratio:.1f} times the co-listening step.")
    print(f"Recall of the sound neighbours against exact search: {sound_recall(data):.3f}.")


if __name__ == "__main__":
    main()
