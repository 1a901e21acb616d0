"""A made-up catalogue and log for timing: `python -m benchmarks.generate OUT [--users N] [--songs N]`.

Songs cluster by sound, and each listener favours the clusters around one. It says nothing of ranking quality.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from segue.audio.model import read_model_info, softmax

DIMS = 64
CLUSTER = 400
SONGS_PER_ARTIST = 8
DRAWS = 50
USERS_AT_A_TIME = 100_000


def generate(out, users=100_000, songs=100_000):
    rng, labels = np.random.default_rng(0), read_model_info().labels
    out.mkdir(parents=True, exist_ok=True)
    number = pl.int_range(songs)
    centres = rng.standard_normal((songs // CLUSTER + 1, DIMS), np.float32)
    embeddings = centres.repeat(CLUSTER, axis=0)[:songs] + rng.standard_normal((songs, DIMS), np.float32)
    genres = pl.from_numpy(softmax(2 * embeddings[:, -len(labels) :]), list(labels))
    pl.select(
        id=pl.format("song-{}", number),
        artist=pl.format("Synthetic {}", number // SONGS_PER_ARTIST),
        title=pl.format("Study {}", number),
        embedding=pl.Series(embeddings),
        genres=genres.to_struct(),
    ).write_parquet(out / "songs.parquet")

    appeal = rng.pareto(1.2, songs).clip(max=2000) + 0.1
    shares = appeal.cumsum() / appeal.sum()
    with (out / "plays.tsv").open("wb") as file:
        for first in range(0, users, USERS_AT_A_TIME):
            count = min(USERS_AT_A_TIME, users - first)
            draws = rng.geometric(1 / DRAWS, count) + 5
            user = np.arange(first, first + count).repeat(draws)
            # Along the scale of appeal: mostly near the listener's own spot, and now and then anywhere.
            spread = np.where(rng.random(len(user)) < 0.8, CLUSTER / songs, 1)
            song = np.searchsorted(shares, rng.normal(rng.random(count).repeat(draws), spread) % 1)
            rows = pl.DataFrame(
                {"user": user, "song": song.clip(max=songs - 1), "n": rng.geometric(0.4, len(user))}
            )
            rows = rows.unique(["user", "song"], keep="first", maintain_order=True)
            named = rows.select(user=pl.format("user-{}", "user"), song=pl.format("song-{}", "song"), n="n")
            named.write_csv(file, separator="\t", include_header=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--users", type=int, default=100_000)
    parser.add_argument("--songs", type=int, default=100_000)
    generate(**vars(parser.parse_args()))
