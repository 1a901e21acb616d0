"""Listening data with a known answer: scenes of artists whose songs sound alike and share listeners."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from segue.engine.build import build
from segue.engine.inputs import Catalogue, History, Links, Listens, Vectors
from segue.engine.log import Log

GENRES = ["blues", "classical", "country", "disco", "hiphop", "jazz", "metal", "pop", "reggae", "rock"]


@dataclass
class World:
    scenes: np.ndarray
    artists: np.ndarray
    embeddings: np.ndarray
    genres: np.ndarray
    plays: sparse.csr_array
    homes: np.ndarray  # each listener's scene

    def catalogue(self, *, artists=True, sound=True, songs=None):
        rows = np.arange(len(self.scenes) if songs is None else songs, dtype=np.int32)
        return Catalogue(
            len(rows),
            Links.of(self.artists[rows] if artists else []),
            spaces={"planted": Vectors(rows, self.embeddings[rows])} if sound else {},
            genres=self.genres[rows] if sound else None,
        )


def built(catalogue, plays=None):
    return build(catalogue, Log.of(sparse.csr_array((0, catalogue.size)) if plays is None else plays))


def history_of(plays, listener):
    own = plays[[listener]]
    return History.of(own.indices, own.data)


def timed_log(listeners, songs, at, size, skipped=False):
    listeners, skipped = np.asarray(listeners, np.int32), np.broadcast_to(skipped, len(songs)).copy()
    listens = Listens(np.asarray(songs, np.int32), np.asarray(at, np.int64), skipped)
    plays = sparse.csr_array((1.0 - skipped, (listeners, songs)), (listeners.max() + 1, size))
    return Log.of(plays, listeners, listens)


def plant(*, scenes=4, artists=8, songs=6, listeners=200, history=14, noise=0.5, seed=0):
    """`artists` a scene and `songs` an artist. Each listener keeps mostly to three artists of one scene."""
    rng = np.random.default_rng(seed)
    artist = rng.permutation(np.repeat(np.arange(scenes * artists, dtype=np.int32), songs))
    scene = artist // artists
    embeddings = rng.normal(size=(scenes, 16))[scene] + noise * rng.normal(size=(len(scene), 16))
    genres = np.exp(
        3 * np.eye(len(GENRES))[scene % len(GENRES)] + 0.4 * rng.normal(size=(len(scene), len(GENRES)))
    )
    appeal = rng.lognormal(0, 0.6, len(scene))
    homes = np.arange(listeners) % scenes
    plays = np.zeros((listeners, len(scene)), np.float32)
    for row, home in zip(plays, homes, strict=True):
        favourites = home * artists + rng.choice(artists, 3, replace=False)
        chances = appeal * (scene == home) * (1 + 15 * np.isin(artist, favourites))
        row[rng.choice(len(scene), history, replace=False, p=chances / chances.sum())] = rng.geometric(
            0.4, history
        )
    genres /= genres.sum(axis=1, keepdims=True)
    return World(
        scene,
        artist,
        embeddings.astype(np.float32),
        genres.astype(np.float32),
        sparse.csr_array(plays),
        homes,
    )
