"""Ranking quality through a real service's HTTP API: `python -m benchmarks.served_quality DATA [PART...]`.

Every service runs with its defaults, and is given only the training plays.
"""

import argparse
import io
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.stacks import running
from tests.harness.service import ok

GAINS = 1 / np.log2(np.arange(20) + 2)
CUTS, WINDOW = (0.8, 0.85, 0.9, 0.95), 0.05
FIRST_PLAYS, NEW_SONGS, DEPTH = (0, 1, 2, 5, 20), 80, 200


def load(service, kind, table):
    file = io.BytesIO()
    table.write_parquet(file)
    service.finish(service.post(f"/imports/{kind}", files={"file": file.getvalue()}), timeout=3600)


def rebuild(service):
    service.finish(service.post("/rebuilds"), timeout=3600)


def listed(service, **body):
    reply = ok(service.post("/recommendations", json={"max_per_artist": 0} | body))
    return [item["id"] for item in reply["items"]]


def ndcg(songs, wanted):
    return GAINS[: len(songs)] @ [song in wanted for song in songs] / GAINS[: len(wanted)].sum()


def triplets(path):
    columns = {"user": pl.String, "song": pl.String, "plays": pl.Int64}
    return pl.read_csv(path, separator="\t", has_header=False, schema=columns)


def mean_ndcg(service, test, **options):
    wanted = test.group_by("user").agg("song").iter_rows()
    return np.mean([ndcg(listed(service, user=user, **options), set(songs)) for user, songs in wanted])


def solo(data, _options):
    scores = []
    for folder in sorted((data / "solo").iterdir()):
        plays = pl.read_csv(folder / "plays.csv", schema_overrides={"ms_played": pl.Int64})
        is_play, loaded, own = (pl.col("ms_played") >= 30_000).fill_null(True), 0, []
        with running("sqlite") as service:
            load(service, "songs", pl.read_csv(folder / "songs.csv", infer_schema=False))
            for share in CUTS:
                cut, end = int(len(plays) * share), round(len(plays) * (share + WINDOW))
                load(service, "plays", plays[loaded:cut])
                rebuild(service)
                loaded, met, heard = cut, set(plays[:cut]["song"]), set(plays[:cut].filter(is_play)["song"])
                later = set(plays[cut:end].filter(is_play)["song"])
                again = listed(service, user="me", heard="only")
                new = listed(service, user="me", exclude=sorted(met - heard))
                own.append((ndcg(again, later & heard), ndcg(new, later - met) if later - met else np.nan))
        scores.append(np.nanmean(own, axis=0))
        print(f"solo/{folder.name}: again {scores[-1][0]:.3f}, discover {scores[-1][1]:.3f}", flush=True)
    print("solo: again {:.3f}, discover {:.3f}".format(*np.mean(scores, axis=0)))


def nowplaying(data, options):
    """Each session is a listener. Sessions begin an hour apart, in the file's order."""
    train, test = (
        [line.split() for line in (data / "nowplaying" / name).read_text().splitlines()]
        for name in ("train.txt", "test.txt")
    )
    rows = [
        (f"u{number}", song, 1_000_000_000 + 3600 * number + 180 * place)
        for number, session in enumerate(train)
        for place, song in enumerate(session)
    ]
    prefixes = [(session[:place], session[place]) for session in test for place in range(1, len(session))]
    sample = np.random.default_rng(0).permutation(len(prefixes))[: options.prefixes]
    with running("sqlite") as service:
        load(service, "plays", pl.DataFrame(rows, ["user", "song", "at"], orient="row"))
        rebuild(service)
        for repeats in (False, True):
            places = np.full(len(sample), np.inf)
            for index, (session, wanted) in enumerate(prefixes[number] for number in sample):
                if wanted in (songs := listed(service, session=session, repeats=repeats)):
                    places[index] = songs.index(wanted) + 1
            print(
                f"nowplaying, {len(sample):,} of {len(prefixes):,} prefixes, repeats={repeats}:"
                f" hit rate {np.isfinite(places).mean():.3f}, MRR {(1 / places).mean():.3f}",
                flush=True,
            )


def lastfm(data, _options):
    folder = data / "lastfm-2k"
    train, test, new = (triplets(folder / f"{name}.tsv") for name in ("train", "test", "test_new"))
    played = set(train["song"])
    top = train.group_by("song").len().sort("len", "song", descending=[True, False])["song"][:100]
    with running("sqlite") as service:
        load(service, "plays", train)
        tags = pl.read_csv(folder / "tags.csv")
        for name, songs in (("", pl.read_parquet(folder / "songs.parquet")), (" with tags", tags)):
            load(service, "songs", songs)
            rebuild(service)
            similar = (service.json(f"/songs/{song}/similar", n=5)["items"] for song in top)
            print(
                f"lastfm-2k{name}: played {mean_ndcg(service, test, songs='played'):.3f},"
                f" new {mean_ndcg(service, new, songs='new'):.3f}; of the 100 most played,"
                f" {sum(any(item['id'] not in played for item in items) for items in similar)}"
                " have an unplayed song among their five most similar",
                flush=True,
            )


def first_plays(data, _options):
    """Give some new songs a few of their true plays. How often do their other listeners then find them?"""
    folder, rng = data / "lastfm-2k", np.random.default_rng(0)
    new = triplets(folder / "test_new.tsv")
    chosen = rng.choice(new["song"].unique().sort(), NEW_SONGS, replace=False).tolist()
    new = new.filter(pl.col("song").is_in(chosen))
    new = new[rng.permutation(len(new))].with_columns(turn=pl.int_range(pl.len()).over("song"))
    found = defaultdict(dict)
    with running("sqlite") as service:
        load(service, "songs", pl.read_parquet(folder / "songs.parquet"))
        load(service, "plays", triplets(folder / "train.tsv"))
        for count in FIRST_PLAYS:
            if count:
                load(service, "plays", new.filter(pl.col("turn") < count).drop("turn"))
            rebuild(service)
            remaining = new.filter(pl.col("turn") >= count)
            for user in remaining["user"].unique():
                found[count][user] = set(listed(service, user=user, n=DEPTH))
            now, with_none = (
                sum(song in found[plays][user] for user, song in remaining.select("user", "song").iter_rows())
                for plays in (count, 0)
            )
            print(
                f"{count} plays each: found {now} of {len(remaining)} times; with none, {with_none}",
                flush=True,
            )


PARTS = {part.__name__: part for part in (solo, nowplaying, lastfm, first_plays)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--prefixes", type=int, default=10_000, help="how many of nowplaying's to sample")
    options = parser.parse_args()
    for name in options.parts or PARTS:
        PARTS[name](options.data, options)


if __name__ == "__main__":
    main()
