"""What each signal adds to the blend: `python -m benchmarks.ablation DATA`.

Each row learns the blend again without a group of signals, or with one more, and ranks the same shortlists.
Splits are cut from `train.tsv`. The planted set stands in for a log with several songs an artist.
"""

import argparse
from pathlib import Path

import numpy as np

from segue.admin.evaluation.dataset import load_dataset
from segue.admin.evaluation.splits import count_plays
from segue.engine import holdout, metrics
from segue.engine.blend import GROUPS, SIGNALS
from segue.engine.build import Fitter
from segue.engine.eda import fit_profiles
from segue.engine.fitting import fit_blend
from segue.engine.history import weigh
from segue.engine.hybrid import SHORTLIST, Taste, shortlist
from segue.engine.inputs import NONE
from segue.engine.ratings import rate_matrix
from segue.engine.sound import pearson_form
from segue.engine.stopwatch import Stopwatch
from tests.engine.planted import plant

SETS = {"lastfm-gtzan": "songs.csv", "lastfm-2k": "songs.parquet", "msd-10k": None}
ARTIST = [name for name in SIGNALS if "artist" in name]
REMOVED = {
    "all signals": (),
    "without co-listening": GROUPS["co-listening"],
    "without taste factors": ("broad_taste", "fine_taste"),
    "without artists": ARTIST,
    "without direct sound": GROUPS["sound"],
    "without popularity": ("popularity", "artist_popularity", "share_of_artist"),
}
PROFILE = "with the EDA profile"
NEW_SHARE = 0.2
LISTENERS = 3000


def kept_and_held(plays, rng, *, new):
    """Hold out a fifth of the plays, or all plays of a fifth of the songs."""
    chosen = (rng.random(plays.shape[1]) < NEW_SHARE)[plays.indices] if new else rng.random(plays.nnz) < 0.2
    held = plays.copy()
    held.data *= chosen
    held.eliminate_zeros()
    return plays - held, held


def profile_fit(catalogue, plays, listed):
    """Each listed song's correlation with its listener's UMDA profile."""
    profiles = fit_profiles(rate_matrix(plays), catalogue.genres, method="umda").weights.astype(np.float32)
    return np.einsum("lg,lsg->ls", pearson_form(profiles), pearson_form(catalogue.genres)[listed])


def ablate(catalogue, plays, *, new, seed):
    rng = np.random.default_rng(seed)
    kept, held = kept_and_held(plays.astype(np.float32), rng, new=new)
    fit = Fitter(catalogue, rng, Stopwatch())
    parts, profile_parts = [], []
    for split in holdout.splits(kept, fit.described, lambda part: fit(part, None, Stopwatch()), rng):
        parts.append(part := holdout.examples(split, rng))
        if catalogue.genres is not None:
            rows = np.argsort(split.listeners)[np.searchsorted(np.sort(split.listeners), part.listeners)]
            profile_parts.append(profile_fit(catalogue, split.kept[rows], part.songs))
    examples = holdout.Examples(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    snapshot = fit(kept, None, Stopwatch())
    pool = snapshot.pool(songs="new" if new else "played")
    listeners = np.flatnonzero(np.diff(held.indptr) * np.diff(kept.indptr))[:LISTENERS]
    size = 2 * SHORTLIST if new else SHORTLIST
    listed = np.full((len(listeners), size), NONE)
    signals = np.zeros((*listed.shape, len(SIGNALS)), np.float32)
    for row, listener in enumerate(listeners):
        history = holdout.history_of(kept, listener)
        songs, found = shortlist(snapshot, Taste(*weigh(history)[:2]), pool, history.songs, size)
        listed[row, : len(songs)], signals[row, : len(songs)] = songs, found

    def score(learned_from, ranked_by, start=holdout.START):
        blend = fit_blend(learned_from, examples.played, examples.weights, start, np.random.default_rng(seed))
        order = np.argsort(np.where(listed == NONE, np.inf, -blend.score(ranked_by)), axis=1)[:, :20]
        return np.nanmean(metrics.ndcg(np.take_along_axis(listed, order, 1), held[listeners]))

    scores = {}
    for name, removed in REMOVED.items():
        keep = ~np.isin(SIGNALS, removed)
        scores[name] = score(examples.signals * keep, signals * keep)
    if profile_parts:
        start = holdout.START._replace(linear=np.append(holdout.START.linear, np.float32(0)))
        with_profile = np.dstack((examples.signals, np.concatenate(profile_parts)))
        scores[PROFILE] = score(
            with_profile, np.dstack((signals, profile_fit(catalogue, kept[listeners], listed))), start
        )
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--splits", type=int, default=2)
    arguments = parser.parse_args()
    sets = {}
    for name, songs in SETS.items():
        folder = arguments.data / name
        data = load_dataset(folder / "train.tsv", songs=songs and folder / songs, note=print)
        sets[name] = data.catalogue, count_plays(data.log, data.shape)
    world = plant(scenes=10, artists=30, songs=8, listeners=1000, history=30, noise=1.5)
    sets["planted"] = world.catalogue(), world.plays

    columns = {}
    for name, new in [*((name, False) for name in sets), ("lastfm-2k", True), ("planted", True)]:
        runs = [ablate(*sets[name], new=new, seed=seed) for seed in range(arguments.splits)]
        columns[name + ", new songs" * new] = {row: np.mean([run[row] for run in runs]) for row in runs[0]}
    print(f"| NDCG@20 | {' | '.join(columns)} |\n" + "|---" * (len(columns) + 1) + "|")
    for row in (*REMOVED, PROFILE):
        cells = (f"{scores[row]:.3f}" if row in scores else "" for scores in columns.values())
        print(f"| {row} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
