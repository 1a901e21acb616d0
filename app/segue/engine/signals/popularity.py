"""How many people play a song, in all and of late."""

from typing import ClassVar

import numpy as np

from segue.engine.inputs import Catalogue, Floats, Ints
from segue.engine.kernels import kernel
from segue.engine.settings import SETTINGS
from segue.engine.signals.base import Signal, Taste, Training

_HALF_LIVES = {"listeners_now": 0.01, "listeners_lately": 0.05, "listeners_this_era": 0.25}  # of all listens
LISTENERS, NEWNESS, _FIRST_DECAYED = range(3)
HISTORY_LENGTH = _TRAITS = _FIRST_DECAYED + len(_HALF_LIVES)
USUAL, UNUSUAL = HISTORY_LENGTH + 1, HISTORY_LENGTH + 2


class Popularity(Signal):
    name = "popularity"
    columns: ClassVar = {
        "listeners": 0.1,
        # From 1 with no listeners towards 0. It makes up for the co-listening that a new song cannot have.
        "newness": 1.5,
        **dict.fromkeys(_HALF_LIVES, 0.0),
        "history_length": 0.0,
        "usual_listeners": 0.0,  # of the history's songs
        "unusual_listeners": 0.0,  # how far the song is from that
    }
    per_song: ClassVar = {"traits": 0, "newness": 1, "recent": 0}

    traits: Floats  # (songs, _TRAITS) the columns that are the same for every listener
    newness: Floats  # (songs,)
    recent: Floats  # (songs,) listeners, each counting for less as their last play ages
    recent_at: int  # the Unix second that those ages count from

    def learn(self, training: Training) -> None:
        log, audience, settings = training.log, training.songs.audience, SETTINGS.factors
        trusted_from = min(settings.trusted_from, settings.trusted_share * max(len(log.keys), 1))
        self.newness = trusted_from / (trusted_from + audience)
        self.traits = np.zeros((len(audience), _TRAITS), np.float32)
        self.traits[:, LISTENERS], self.traits[:, NEWNESS] = np.log1p(audience), self.newness

        # Each listener counts once for a song, at their last play of it.
        played = np.flatnonzero(~log.listens.skipped)[::-1]
        pairs = log.listeners[played].astype(np.int64) * len(audience) + log.listens.songs[played]
        last = played[np.unique(pairs, return_index=True)[1]]
        songs, at = log.listens.songs[last], log.listens.at[last]
        since = 1 - np.searchsorted(np.sort(log.listens.at), at, "right") / max(len(log.listeners), 1)
        for column, half_life in enumerate(_HALF_LIVES.values(), _FIRST_DECAYED):
            self.traits[:, column] = np.log1p(np.bincount(songs, np.exp2(-since / half_life), len(audience)))
        self.recent_at = int(at.max(initial=0))
        freshness = np.exp2((at - self.recent_at) / SETTINGS.trending_half_life_s)
        self.recent = np.bincount(songs, freshness, len(audience)).astype(np.float32)

    def update(self, rows: Ints, changed: Catalogue) -> None:
        self.traits[rows, NEWNESS] = self.newness[rows]

    def fill(self, taste: Taste, reach: object, songs: Ints, marks: Ints, out: Floats) -> None:
        _fill(self.traits, taste.songs, taste.weights, songs, out)


@kernel
def _fill(traits: Floats, history: Ints, weights: Floats, songs: Ints, out: Floats) -> None:
    log_length, usual = np.log(max(len(history), 1)), 0.0
    for place, song in enumerate(history):
        usual += weights[place] * traits[song, LISTENERS] / len(history)
    for place in range(len(songs)):
        for column in range(traits.shape[1]):
            out[column, place] = traits[np.uint32(songs[place]), column]
        out[HISTORY_LENGTH, place], out[USUAL, place] = log_length, usual
        out[UNUSUAL, place] = abs(out[LISTENERS, place] - usual)
