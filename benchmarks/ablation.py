"""What each signal adds: `python -m benchmarks.ablation DATA [SET...]`.

Each row builds again without some signals, which then propose no candidates either. All that is
held out comes from the training plays, or from the first 80% of a listener's.
"""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

from segue.admin.evaluation.dataset import load_dataset
from segue.admin.evaluation.in_time import evaluate_later, evaluate_next
from segue.admin.evaluation.protocols import evaluate_ranking
from segue.admin.evaluation.splits import Split, split_at_random, split_by_time
from segue.admin.evaluation.strategies import fit_strategies
from segue.engine.inputs import Catalogue, Links
from segue.engine.signals.recipes import SIGNALS
from tests.engine.planted import plant

REMOVED = {
    "all signals": (),
    "without co-listening": ("co-listening",),
    "without taste factors": ("factors",),
    "without artists": ("artists",),
    "without albums": ("albums", "album recency"),
    "without direct sound": ("sound",),
    "without direct tags": ("tags",),
    "without artists' and albums' recency": ("artist recency", "album recency"),
    "without replays": ("replays",),
    "without the sequence": ("sequence",),
}


def held_out(log, shape, catalogue, among):
    if among == "new":
        is_new = pl.col("song").is_in(np.flatnonzero(np.random.default_rng(0).random(shape[1]) < 0.2))
        split = Split(log.filter(~is_new), log.filter(is_new), shape)
    else:
        split = split_at_random(log, shape, share=0.2, seed=0)

    def fit(split):
        return {"hybrid": fit_strategies(split, catalogue=catalogue)["hybrid"]}

    return evaluate_ranking(split, fit, among=among, max_listeners=3000).strategies["hybrid"]["ndcg"].value


def lastfm(data, among):
    folder = data / "lastfm-2k"
    sounds, tags = (
        load_dataset(folder / "train.tsv", songs=folder / name, note=print)
        for name in ("songs.parquet", "tags.csv")
    )
    rows = sounds.songs["id"].search_sorted(tags.songs["id"]).to_numpy().astype(np.int32)
    catalogue = replace(
        sounds.catalogue, tags=Links(rows[tags.catalogue.tags.songs], tags.catalogue.tags.ids)
    )
    return lambda: [held_out(sounds.log, sounds.shape, catalogue, among)]


def msd(data):
    found = load_dataset(data / "msd-10k" / "train.tsv", note=print)
    return lambda: [held_out(found.log, found.shape, found.catalogue, "played")]


def planted(_data):
    world = plant(scenes=10, artists=30, songs=8, listeners=1000, history=30, noise=1.5)
    plays = world.plays.tocoo()
    log = pl.DataFrame({"user": plays.row, "song": plays.col, "plays": plays.data.astype(int), "at": 0})
    return lambda: [held_out(log, plays.shape, world.catalogue(), "played")]


def solo(data):
    listeners = [
        load_dataset(folder / "plays.csv", songs=folder / "songs.csv", note=print)
        for folder in sorted((data / "solo").iterdir())[:3]  # those with albums
    ]

    def score():
        reports = [
            evaluate_later(
                each.log.head(len(each.log) * 4 // 5),
                each.shape,
                each.catalogue,
                n=20,
                max_listeners=1,
                seed=0,
            )
            for each in listeners
        ]
        return [
            np.mean([report.strategies["hybrid"][task].value for report in reports])
            for task in ("again", "discover")
        ]

    return score


def nowplaying(data):
    sessions = [line.split() for line in (data / "nowplaying" / "train.txt").read_text().splitlines()]
    rows = [
        (user, int(song), 1, 1 + 3600 * user + 180 * place)
        for user, session in enumerate(sessions)
        for place, song in enumerate(session)
    ]
    log = pl.DataFrame(rows, ["user", "song", "plays", "at"], orient="row")
    split = split_by_time(log, (len(sessions), log["song"].max() + 1), share=0.1)
    return lambda: [
        evaluate_next(split, Catalogue(split.shape[1]), n=20, max_lists=3000, seed=0)
        .strategies["hybrid"]["mrr"]
        .value
    ]


# For each set: its headings, how to load it, and the signals that have anything to go on there.
SETS = {
    "lastfm-2k": (["lastfm-2k"], lambda data: lastfm(data, "played"), "co-listening factors sound tags"),
    "lastfm-2k-new": (["lastfm-2k, new songs"], lambda data: lastfm(data, "new"), "factors sound tags"),
    "msd-10k": (["msd-10k"], msd, "co-listening factors"),
    "planted": (["planted"], planted, "co-listening artists sound"),
    "solo": (["solo, again", "solo, discover"], solo, "albums artist recency replays"),
    "nowplaying": (["nowplaying, MRR"], nowplaying, "co-listening sequence"),
}


def without(names, score):
    with ExitStack() as patches:
        for signal in SIGNALS:
            if signal.name in names:
                patches.enter_context(patch.object(signal, "reach", lambda *_: None))
        return score()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(SETS)}; all by default")
    arguments = parser.parse_args()
    for name in arguments.sets or SETS:
        headings, load, present = SETS[name]
        score = load(arguments.data)
        print(f"\n| | {' | '.join(headings)} |\n{'|---' * (len(headings) + 1)}|")
        for row, removed in REMOVED.items():
            if not removed or removed[0] in present:
                print(
                    f"| {row} | {' | '.join(f'{value:.3f}' for value in without(removed, score))} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
