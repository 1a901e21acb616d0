"""Order, tastes and paths, on audio: `python -m benchmarks.mix_sound GTZAN [--split valid] [--cache DIR]`.

GTZAN holds clips.csv (path, genre, artist, title, split) and the clips, which the shipped model analyses.
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

import numpy as np

from segue.audio.model import GenreModel
from segue.engine.flow import Traits, flowing_order
from segue.engine.inputs import NONE, Vectors
from segue.engine.paths import path
from segue.engine.sound import encode, fit_encoder
from segue.engine.tastes import find_tastes
from segue.engine.vectors import unit

TRIALS = 100
LIKES_PER_GENRE = 15


class Clips:
    def __init__(self, folder, split, cache):
        with (folder / "clips.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["split"] == split]
        embeddings, self.bpm, self.energy = analysed([folder / row["path"] for row in rows], cache, split)
        self.genres, names = (np.array([row[field] for row in rows]) for field in ("genre", "artist"))
        self.artists = np.where(names == "", NONE, np.unique(names, return_inverse=True)[1])
        space = Vectors(np.arange(len(rows)), embeddings)
        self.vectors = encode({"sound": fit_encoder(embeddings)}, {"sound": space}, len(rows))
        standard = unit((embeddings - embeddings.mean(axis=0)) / embeddings.std(axis=0).clip(1e-6))
        self.distances = 1 - standard @ standard.T

    def order(self, songs, artists):
        """Neighbours' distance over that in a random order, and how often an artist follows themselves."""
        traits = Traits(self.vectors[songs], artists[songs, None], self.bpm[songs], self.energy[songs])
        ordered = songs[flowing_order(traits)]
        at_random = self.distances[np.ix_(songs, songs)].sum() / len(songs) / (len(songs) - 1)
        credited = self.artists[ordered]
        repeats = (credited[1:] == credited[:-1]) & (credited[1:] != NONE)
        return self.distances[ordered[1:], ordered[:-1]].mean() / at_random, repeats.mean()

    def tastes(self, count, rng):
        """How many are found, how many genres they stand for, and the share of their songs in that genre."""
        genres = rng.choice(np.unique(self.genres), count, replace=False)
        liked = np.concatenate([rng.permutation(self.of(genre))[:LIKES_PER_GENRE] for genre in genres])
        found = find_tastes(self.vectors[liked], rng.uniform(1, 3, len(liked))).values()
        tops = [Counter(self.genres[liked[places]]).most_common(1)[0] for places in found]
        purity = sum(songs for _, songs in tops) / max(sum(map(len, found)), 1)
        return len(found), len(dict(tops)), purity

    def path(self, rng):
        """The mean step and the longest, each over the distance between the ends."""
        start, end = (rng.choice(self.of(genre)) for genre in rng.choice(np.unique(self.genres), 2, False))
        rows = np.arange(len(self.genres))
        way = path(self.vectors, start, end, 12, allowed=rows >= 0, recordings=rows, artists=self.artists)
        steps = self.distances[way[1:], way[:-1]] / self.distances[start, end]
        return steps.mean(), steps.max()

    def of(self, genre):
        return np.flatnonzero(self.genres == genre)


def analysed(paths, cache, split):
    model = GenreModel(device="cpu")
    file = cache and cache / f"{model.info.name}-{split}.npz"
    if file and file.exists():
        return tuple(np.load(file).values())
    analyses = list(model.analyse_many(paths))
    columns = zip(*((song.embedding, song.traits.bpm, song.traits.energy) for song in analyses), strict=True)
    arrays = [np.array(column, np.float32) for column in columns]
    if file:
        np.savez(file, *arrays)
    return arrays


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gtzan", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--cache", type=Path, help="A folder in which to keep the analyses.")
    options = parser.parse_args()
    clips, rng = Clips(options.gtzan, options.split, options.cache), np.random.default_rng(0)

    def show(what, trials):
        print(f"{what}: {np.mean(trials, axis=0).round(2)}, at most {np.max(trials, axis=0).round(2)}")

    for label, artists in (
        ("artists apart", clips.artists),
        ("artists unknown", np.full_like(clips.artists, NONE)),
    ):
        fifties = [rng.permutation(len(artists))[:50] for _ in range(TRIALS)]
        show(f"order of 50, {label} (distance, repeats)", [clips.order(songs, artists) for songs in fifties])
        genres = {
            genre: clips.order(rng.permutation(clips.of(genre)), artists) for genre in np.unique(clips.genres)
        }
        show(f"order of a genre, {label}", list(genres.values()))
        print("  " + ", ".join(f"{genre} {distance:.2f}" for genre, (distance, _) in genres.items()))
    for count in (1, 2, 3, 4, 6):
        show(
            f"{count} genres liked (tastes, genres, purity)",
            [clips.tastes(count, rng) for _ in range(TRIALS)],
        )
    show("paths of 12 (mean step, longest)", [clips.path(rng) for _ in range(TRIALS)])


if __name__ == "__main__":
    main()
