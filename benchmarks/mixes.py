"""The daily mix, replayed day by day for real listeners: `python -m benchmarks.mixes SOLO [--earlier]`.

SOLO has a folder for each listener, with songs.csv and plays.csv. Each gets a service of their own, in one
process whose clock the replay sets. They never saw these mixes, so what they played was their own choice.
Without SOLO, it times a draw for a made-up listener with 300,000 listens.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from fastapi.testclient import TestClient
from more_itertools import sliding_window

from benchmarks.generate import generate
from segue.core.settings import get_settings
from segue.db.migrate import migrate
from segue.db.transactions import get_engine
from segue.jobs.kinds import QUEUES
from segue.server.application import create_app
from segue_workers.runner import work

DAY_S = 86_400
WARM_UP, SCORED, WEEK = 14, 30, 7  # days
MIXES = "/users/me/mixes"
KEY = "a-key-for-the-benchmark-alone"


class Installation:
    """The API and a worker in this process, which must have no other."""

    def __init__(self):
        migrate()
        self.http = TestClient(create_app(), headers={"Authorization": f"Bearer {KEY}"})

    def call(self, method, path, **options):
        response = self.http.request(method, path, **options)
        assert response.is_success, response.text
        if response.status_code != 202:
            return response.json()
        while (job := self.call("GET", f"/jobs/{response.json()['id']}"))["state"] in ("queued", "running"):
            work("benchmark", QUEUES)
        assert job["state"] == "succeeded", job
        return job

    def hear(self, plays):
        if len(plays):
            self.call("POST", "/imports/plays", files={"file": ("plays.csv", plays.write_csv().encode())})

    def songs_of(self, mix):
        return {item["id"] for item in self.call("GET", f"{MIXES}/{mix}")["items"]}


@contextmanager
def installation(songs):
    with tempfile.TemporaryDirectory() as folder:
        # Whatever the shell has set, it must not reach anyone's own data.
        for name in [name for name in os.environ if name.startswith("SEGUE_")]:
            del os.environ[name]
        os.environ.update(SEGUE_DATA_DIR=folder, SEGUE_ADMIN_KEY=KEY, SEGUE_RATE_LIMIT="1000000")
        get_settings.cache_clear()
        assert get_engine().url.database.startswith(str(get_settings().data_dir))
        service = Installation()
        service.call("POST", "/imports/songs", files={"file": (songs.name, songs.read_bytes())})
        yield service


def replay(folder, earlier):
    plays = pl.read_csv(folder / "plays.csv", schema_overrides={"ms_played": pl.Int64})
    in_full = pl.col("ms_played").fill_null(30_000) >= 30_000
    end = plays["at"].max() - WEEK * DAY_S - earlier * (SCORED + WEEK) * DAY_S
    days = end - DAY_S * np.arange(WARM_UP + SCORED)[::-1]
    rng, rows, dailies, tastes = np.random.default_rng(0), [], [], []

    def between(start, stop):
        return plays.filter(pl.col("at").is_between(start, stop, closed="left"))

    with patch("time.time", lambda: float(now)):
        now = days[0]
        with installation(folder / "songs.csv") as service:
            service.call("PUT", f"{MIXES}/plain", json={"favourites": 0.5, "query": {"shuffle": 0.8}})
            for day, (before, now) in enumerate(pairwise([0, *days])):
                service.hear(between(before, now))
                if day % WEEK == 0:
                    service.call("POST", "/rebuilds")
                    listed = service.call("GET", MIXES)["items"]
                    tastes.append({(mix["id"], mix["name"]) for mix in listed if "taste" in mix["id"]})
                daily = service.songs_of("daily")
                if day < WARM_UP:
                    continue
                counts = between(0, now).filter(in_full)["song"].value_counts().sort("count", "song")
                most_played = set(rng.choice(counts["song"][-200:], 50, replace=False))
                played = set(between(now, now + WEEK * DAY_S).filter(in_full)["song"])
                lists = {"daily": daily, "no rotation": service.songs_of("plain"), "most played": most_played}
                rows.append({name: len(songs & played) / len(songs) for name, songs in lists.items()})
                dailies.append(daily)
    liked = set(
        between(0, days[WARM_UP])
        .group_by("song")
        .agg(share=in_full.mean())
        .filter(pl.col("share") >= 0.5)["song"]
    )
    runs = (Counter(song for daily in run for song in daily) for run in sliding_window(dailies, 14))
    return {
        "listener": folder.name,
        **pl.DataFrame(rows).mean().row(0, named=True),
        "carried": np.mean([len(first & second) for first, second in pairwise(dailies)]),
        "most of 14": max(max(run.values()) for run in runs),
        "liked": len(liked),
        "reached": len(liked & set().union(*dailies)) / len(liked),
        "tastes": np.mean(list(map(len, tastes))),
        "tastes kept": np.mean([len(old & new) / len(old) for old, new in pairwise(tastes) if old] or np.nan),
    }


def time_draws(listens=300_000, songs=100_000):
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder), users=1, songs=songs)
        with installation(Path(folder) / "songs.parquet") as service:
            rng = np.random.default_rng(0)
            heard = rng.permutation(songs)[(30_000 * rng.random(listens) ** 3).astype(int)]
            service.hear(
                pl.select(
                    user=pl.lit("me"),
                    song=pl.format("song-{}", pl.Series(heard)),
                    at=pl.Series(int(time.time()) - 900 * np.arange(listens, 0, -1)),
                    ms_played=pl.Series(np.where(rng.random(listens) < 0.2, 5000, 200_000)),
                )
            )
            service.call("POST", "/rebuilds")
            for mix in service.call("GET", MIXES)["items"]:
                milliseconds = []
                for draw in range(30):
                    # A play first, so that nothing of the listener's is cached.
                    service.call("POST", "/plays", json={"plays": [{"user": "me", "song": f"song-{draw}"}]})
                    started = time.process_time()
                    count = len(service.call("POST", f"{MIXES}/{mix['id']}/refresh")["items"])
                    milliseconds.append(1000 * (time.process_time() - started))
                print(f"{mix['id']}: {count} songs, median {np.median(milliseconds):.0f} ms of CPU time")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solo", type=Path, nargs="?")
    parser.add_argument("--earlier", action="store_true", help="The days on which settings are chosen.")
    options = parser.parse_args()
    if options.solo is None:
        return time_draws()
    folders = sorted(folder for folder in options.solo.iterdir() if folder.is_dir())
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        table = pl.DataFrame(pool.map(replay, folders, [options.earlier] * len(folders)))
    with pl.Config(float_precision=3, tbl_cols=-1, tbl_rows=-1, tbl_width_chars=200):
        return print(pl.concat((table, table.fill_nan(None).mean()), how="vertical_relaxed"))


if __name__ == "__main__":
    main()
