"""Signals to one score: a linear model with a small hidden layer, learned from held-out plays."""

from typing import NamedTuple

import numpy as np

from app.engine.inputs import Floats, Mask

# Each signal, with the weight that it has until there are plays enough to learn from.
_LISTENER_SIGNALS = {
    "regression": 3.0,  # co-listening, summed over the history in five ways
    "cosine": 1.5,
    "cosine_squared": 0.0,
    "walk": 0.0,
    "votes": 0.0,
    "sound_neighbours": 2.0,
    "sound_taste": 2.0,
    "artist_songs": 1.5,  # the listener's songs by this artist
    "artist_share": 0.0,  # of the listener's history
    "artist_known": 0.0,  # the share of the artist's songs that the listener has
    "artist_regression": 1.0,  # co-listening between artists
    "artist_cosine": 0.0,
    "broad_taste": 0.0,
    "fine_taste": 1.0,
    "history_length": 0.0,
}
_TRAITS = {
    "popularity": 0.1,
    "unplayed": 0.0,
    "expected_popularity": 0.0,  # of an unplayed song, from its sound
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

_HIDDEN = 24
_STEPS = 1500
_BATCH = 2048
_RATE = 0.01
_DECAY = 10.0  # against the summed loss, so the fixed weights matter less as the data grows


class Blend(NamedTuple):
    inputs: Floats  # (signals, hidden)
    thresholds: Floats  # (hidden,)
    outputs: Floats  # (hidden,)
    linear: Floats  # (signals,)
    bias: Floats  # (1,)

    def score(self, signals: Floats) -> Floats:
        """The log-odds that the listener goes on to play each song, from its row of signals."""
        return self.hidden(signals) @ self.outputs + signals @ self.linear + self.bias

    def hidden(self, signals: Floats) -> Floats:
        return np.maximum(signals @ self.inputs, self.thresholds)


def fixed_blend(**weights: float) -> Blend:
    """A linear blend: the default weights, but for those given."""
    linear = np.array(list((_LISTENER_SIGNALS | _TRAITS | weights).values()), np.float32)
    nothing = np.zeros(0, np.float32)
    return Blend(np.zeros((len(linear), 0), np.float32), nothing, nothing, linear, np.full(1, -4, np.float32))


def without(*groups: str) -> Floats:
    """A factor for rows of signals that silences some groups."""
    return np.array([all(name not in GROUPS[group] for group in groups) for name in SIGNALS], np.float32)


def fit_blend(
    signals: Floats, played: Mask, weights: Floats, start: Blend, rng: np.random.Generator
) -> Blend:
    """Learn a correction to the linear blend `start`, by Adam on the weighted logistic loss.

    A signal that never varies here keeps its weight from `start`.
    """
    mean, spread = signals.mean(axis=0, dtype=np.float64), signals.std(axis=0, dtype=np.float64)
    mean = mean.astype(np.float32)
    scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 1e-2), 0).astype(np.float32)
    base = start.score(signals)
    base += np.log((weights @ played + 1) / (weights @ ~played + 1)) - np.average(base, weights=weights)
    width = signals.shape[1]
    learned = Blend(
        rng.standard_normal((width, _HIDDEN), np.float32) / np.float32(width**0.5),
        *(np.zeros(size, np.float32) for size in (_HIDDEN, _HIDDEN, width, 1)),
    )
    velocity, variance = ([np.zeros_like(part) for part in learned] for _ in range(2))
    decay = _DECAY / len(signals)
    for step in range(_STEPS):
        batch = rng.integers(len(signals), size=_BATCH)
        standard = (signals[batch] - mean) * scale
        hidden = learned.hidden(standard)
        predicted = logistic(learned.score(standard) + base[batch])
        error = (predicted - played[batch]) * weights[batch] / _BATCH
        back, active = error[:, None] * learned.outputs, hidden > learned.thresholds
        gradients = (
            standard.T @ (back * active) + decay * learned.inputs,
            (back * ~active).sum(axis=0),
            error @ hidden + decay * learned.outputs,
            error @ standard + decay * learned.linear,
            error.sum(),
        )
        for part, gradient, speed, noise in zip(learned, gradients, velocity, variance, strict=True):
            speed += 0.1 * (gradient - speed)
            noise += 0.01 * (gradient * gradient - noise)
            part -= _RATE * (1 - step / _STEPS) * speed / (np.sqrt(noise) + 1e-8)

    # Fold the standardisation in, so that serving scores raw signals.
    inputs, linear = learned.inputs * scale[:, None], learned.linear * scale
    shift = mean @ inputs
    offset = base[0] - signals[0] @ start.linear - mean @ linear - shift @ learned.outputs
    return Blend(
        inputs, learned.thresholds + shift, learned.outputs, start.linear + linear, learned.bias + offset
    )


def logistic(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -80)))
