"""Signals to one score: a linear model with a small hidden layer, learned from held-out plays."""

from typing import NamedTuple

import numpy as np

from segue.engine.inputs import Floats

# Each signal, with the weight that it has until there are plays enough to learn from.
_LISTENER_SIGNALS = {
    "regression": 3.0,  # co-listening, summed over the history in five ways
    "cosine": 1.5,
    "cosine_squared": 0.0,
    "walk": 0.0,
    "votes": 0.0,
    "sound_neighbours": 1.0,
    "sound_taste": 1.5,
    "artist_songs": 1.5,  # the listener's songs by this artist
    "artist_share": 0.0,  # of the listener's history
    "artist_known": 0.0,  # the share of the artist's songs that the listener has
    "artist_regression": 1.0,  # co-listening between artists
    "artist_cosine": 0.0,
    "broad_taste": 0.0,
    "fine_taste": 1.5,
    "history_length": 0.0,
}
_TRAITS = {
    "popularity": 0.1,
    "unplayed": 1.5,  # makes up for the co-listening that it cannot have
    "artist_popularity": 0.0,
    "artist_size": 0.0,
    "share_of_artist": 0.0,  # of the artist's listeners, those who play this song
    "has_artist": 0.0,
    "has_sound": 0.0,
}
TRAITS = tuple(_TRAITS)
SIGNALS = (*_LISTENER_SIGNALS, *TRAITS)
PERSONAL = slice(SIGNALS.index("history_length"))
GROUPS = {
    "co-listening": SIGNALS[0:5],
    "sound": SIGNALS[5:7],
    "same artist": SIGNALS[7:10],
    "taste": SIGNALS[10:14],
}


class Blend(NamedTuple):
    inputs: Floats  # (signals, hidden)
    thresholds: Floats  # (hidden,)
    outputs: Floats  # (hidden,)
    linear: Floats  # (signals,)
    bias: Floats  # (1,)

    def score(self, signals: Floats) -> Floats:
        """Each song's log-odds of being played, up to a constant, from its row of signals."""
        scores: Floats = self.hidden(signals) @ self.outputs
        scores += signals @ self.linear
        scores += self.bias
        return scores

    def hidden(self, signals: Floats) -> Floats:
        hidden: Floats = signals @ self.inputs
        return np.maximum(hidden, self.thresholds, out=hidden)


def fixed_blend(**weights: float) -> Blend:
    """A linear blend: the default weights, but for those given."""
    linear = np.array(list((_LISTENER_SIGNALS | _TRAITS | weights).values()), np.float32)
    nothing = np.zeros(0, np.float32)
    return Blend(np.zeros((len(linear), 0), np.float32), nothing, nothing, linear, np.full(1, -4, np.float32))


def without(*groups: str) -> Floats:
    """A factor for rows of signals that silences some groups."""
    return np.array([all(name not in GROUPS[group] for group in groups) for name in SIGNALS], np.float32)
