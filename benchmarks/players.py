"""A music server's sync, and Instant Mix: `python -m benchmarks.players [--songs N]`.

The server is a stand-in that gives no audio. Its songs are then given made-up vectors and listeners.
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

import polars as pl
from sqlalchemy import select

from benchmarks.generate import generate
from benchmarks.stacks import running
from segue.db.tables import songs
from segue.sources.servers.tables import links
from tests.harness.service import ok
from tests.sources.servers.servers import StandIn, connect, failure, sync, track

REQUESTS = 100


def cpu_s(service):
    return sum(sum(process.cpu_times()[:2]) for process in service.processes())


def timed(service, action):
    """Seconds on the clock, and of the service's CPU."""
    started, used = time.perf_counter(), cpu_s(service)
    action()
    return time.perf_counter() - started, cpu_s(service) - used


def library(size):
    """Albums of ten, each with an "Intro"."""
    return [
        track(
            n, f"Song of {n}" if n % 10 else "Intro", artist=f"Synthetic {n // 30}", album=f"Album {n // 10}"
        )
        | {
            "track": n % 10 + 1,
            "duration": 100 + n % 200,
            "genre": f"Genre {n % 20}",
            "playCount": n % 7 // 6,
        }
        for n in range(size)
    ]


def add_listeners_and_vectors(service, folder, size):
    """Returns the songs' ids by the server's."""
    generate(folder, users=size // 10, songs=size)
    ids = dict(
        service.sql(select(links.c.remote_id, songs.c.id).join(songs, songs.c.key == links.c.song_key))
    )
    renamed = {f"song-{remote_id}": song for remote_id, song in ids.items()}
    vectors = pl.read_parquet(folder / "songs.parquet").select(pl.col("id").replace(renamed), "embedding")
    vectors.write_parquet(folder / "songs.parquet")
    plays = pl.read_csv(
        folder / "plays.tsv", separator="\t", has_header=False, new_columns=["user", "song", "plays"]
    )
    plays.with_columns(pl.col("song").replace(renamed)).write_csv(folder / "plays.csv")
    service.cli("import", "songs", folder / "songs.parquet")
    service.cli("import", "plays", folder / "plays.csv")
    service.rebuild()
    return ids


def main(size):
    with running("sqlite") as service, StandIn() as server, tempfile.TemporaryDirectory() as folder:
        server.tracks = library(size)
        server.faults["download"] = lambda query: failure(40)
        server.faults["ping"] = lambda query: failure(40) if server.called("download") else None
        print(f"| {size:,} tracks | clock | CPU |\n|---|---|---|")
        print(
            "| first sync | {:.1f} s | {:.1f} s |".format(*timed(service, lambda: connect(service, server)))
        )
        print(
            "| a sync with no change | {:.1f} s | {:.1f} s |".format(*timed(service, lambda: sync(service)))
        )
        ids = add_listeners_and_vectors(service, Path(folder), size)
        plugin, seeds = (
            service.client(service.new_key("read", "ana")),
            random.Random(0).sample(sorted(ids), REQUESTS),
        )
        paths = {
            "Instant Mix of 200": [f"/api/similar_tracks?n=200&item_id={seed}" for seed in seeds],
            "200 similar songs": [f"/songs/{ids[seed]}/similar?n=200&heard=any&user=ana" for seed in seeds],
        }
        for name, asked in paths.items():
            ok(plugin.get(asked[0]))
            used, replies = cpu_s(service), [plugin.get(path).raise_for_status() for path in asked]
            median_ms = statistics.median(reply.elapsed.total_seconds() for reply in replies) * 1000
            cpu_ms = (cpu_s(service) - used) / REQUESTS * 1000
            print(f"| {name}, median | {median_ms:.1f} ms | {cpu_ms:.1f} ms |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--songs", type=int, default=100_000)
    main(parser.parse_args().songs)
