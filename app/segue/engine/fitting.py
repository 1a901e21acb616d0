"""Fitting a blend's weights to lists in which the played songs are known.

Both ways learn a correction to some starting weights, and a column that never varies keeps its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from segue.engine.blend import Blend
from segue.engine.inputs import Floats, Mask
from segue.engine.settings import SETTINGS

_SETTINGS = SETTINGS.fitting
_SAMPLE = 1000  # lists


class Example(NamedTuple):
    """One list, which holds a played song and one that was not."""

    signals: Floats  # (songs, the columns that are `used`)
    played: Mask
    weights: Floats  # how many songs each stands for
    used: Mask  # (columns,) the others are zero
    importance: float = 1


def _widened(example: Example, used: Mask) -> Floats:
    if (example.used == used).all():
        return example.signals
    signals = np.zeros((len(example.played), np.count_nonzero(used)), np.float32)
    signals[:, example.used[used]] = example.signals[:, used[example.used]]
    return signals


def fit_linear(examples: Sequence[Example], start: Floats, fixed: Mask, ridge: float) -> Blend:
    """Logistic regression with a level for each list, by Newton's method. It suits a few long lists.

    The `fixed` columns take no part, so they should start at zero.
    """
    used = np.any([example.used for example in examples], axis=0) & ~fixed
    lengths = np.array([len(example.played) for example in examples])
    starts = lengths.cumsum() - lengths
    signals = np.concatenate([_widened(example, used) for example in examples])
    played = np.concatenate([example.played for example in examples])
    hits = np.add.reduceat(played, starts, dtype=np.float64)
    importance = [example.importance for example in examples] / np.maximum(hits, _SETTINGS.full_list)
    importance = np.repeat(importance, lengths)

    weights, levels = start[used].astype(np.float64), np.zeros(len(examples))
    for _ in range(_SETTINGS.newton_steps):
        log_odds = signals @ weights.astype(np.float32)
        levels = np.log(hits / (lengths - hits)) - np.add.reduceat(log_odds, starts) / lengths
        for _ in range(8):
            chances = expit(log_odds + np.repeat(levels, lengths))
            spread = chances * (1 - chances) + 1e-9
            levels += np.clip(
                (hits - np.add.reduceat(chances, starts)) / np.add.reduceat(spread, starts), -2, 2
            )
        means = np.add.reduceat(signals * spread[:, None].astype(np.float32), starts)
        centred = signals - np.repeat(means / np.add.reduceat(spread, starts)[:, None], lengths, axis=0)
        gradient = (importance * (chances - played)) @ centred + ridge * (weights - start[used])
        curvature = (centred.T * (importance * spread)) @ centred + ridge * np.eye(len(weights))
        step = np.linalg.solve(curvature, gradient)
        weights -= step / max(np.abs(step).max(), 1)  # far from the optimum, a whole step can overshoot
    blend = Blend.of(start.copy())
    blend.linear[used] = weights
    return _levelled(blend, signals[played] @ blend.linear[used])


def fit_network(examples: Sequence[Example], start: Floats, fixed: Mask, rng: np.random.Generator) -> Blend:
    """A hidden layer too, by Adam on a softmax over each list. The `fixed` columns keep their weights."""
    used = np.any([example.used for example in examples], axis=0)
    lists, length, width = len(examples), max(len(each.played) for each in examples), np.count_nonzero(used)
    signals = np.zeros((lists, length, width), np.float32)
    played, weights = np.zeros((lists, length), np.bool_), np.zeros((lists, length), np.float32)
    for row, example in enumerate(examples):
        own = row, slice(len(example.played))
        signals[own], played[own], weights[own] = _widened(example, used), example.played, example.weights

    sample = signals[:: lists // _SAMPLE + 1][weights[:: lists // _SAMPLE + 1] > 0]
    mean = sample.mean(axis=0, dtype=np.float64).astype(np.float32)
    spread = sample.std(axis=0, dtype=np.float64)
    scale = np.where((spread > 1e-4) & ~fixed[used], 1 / np.maximum(spread, 1e-2), 0).astype(np.float32)
    base, hits = signals @ start[used], played * weights
    found = hits.sum(axis=1, keepdims=True)
    # A listener with many held-out songs counts for more, but far from in proportion.
    importance = np.maximum(found, 1) ** np.float32(-_SETTINGS.evenness) / _SETTINGS.batch
    signals -= mean
    signals *= scale

    learned = Blend(
        rng.standard_normal((width, _SETTINGS.hidden), np.float32)
        / np.float32(max(int(np.count_nonzero(scale)), 1) ** 0.5),
        *(np.zeros(size, np.float32) for size in (_SETTINGS.hidden, _SETTINGS.hidden, width, 1)),
    )
    velocity, variance = ([np.zeros_like(part) for part in learned] for _ in range(2))
    decay, steps = _SETTINGS.decay / lists, min(_SETTINGS.steps[1], _SETTINGS.steps[0] + lists // 4)
    for step in range(steps):
        batch = rng.integers(lists, size=_SETTINGS.batch)
        standard = signals[batch].reshape(-1, width)
        hidden = learned.hidden(standard)
        log_odds = (hidden @ learned.outputs + standard @ learned.linear).reshape(len(batch), length) + base[
            batch
        ]
        odds = np.exp(np.clip(log_odds - log_odds.mean(axis=1, keepdims=True), -40, 40)) * weights[batch]
        expected = odds * (found[batch] / odds.sum(axis=1, keepdims=True))
        error = ((expected - hits[batch]) * importance[batch]).ravel()
        back = error[:, None] * (hidden > learned.thresholds)
        gradients = (
            standard.T @ back * learned.outputs + decay * learned.inputs,
            (error.sum() - np.ones_like(error) @ back) * learned.outputs,
            error @ hidden + decay * learned.outputs,
            error @ standard + _SETTINGS.linear_decay * decay * learned.linear,
        )
        for part, gradient, speed, noise in zip(learned, gradients, velocity, variance, strict=False):
            speed += 0.1 * (gradient - speed)
            noise += 0.01 * (gradient * gradient - noise)
            part -= _SETTINGS.rate * (1 - step / steps) * speed / (np.sqrt(noise) + 1e-8)

    # Fold the standardisation in, so that serving scores raw signals.
    inputs, linear = np.zeros((len(start), _SETTINGS.hidden), np.float32), start.copy()
    inputs[used] = learned.inputs * scale[:, None]
    linear[used] += learned.linear * scale
    blend = Blend(inputs, learned.thresholds + mean @ inputs[used], learned.outputs, linear, learned.bias)
    typical = examples[:: lists // _SAMPLE + 1]
    everything = np.ones_like(used)
    return _levelled(
        blend, blend.score(np.concatenate([_widened(each, everything)[each.played] for each in typical]))
    )


def _levelled(blend: Blend, played_log_odds: Floats) -> Blend:
    """Only the order within a list is learned. Set the level so that a played song has a typical score."""
    blend.bias[:] = np.log(_SETTINGS.typical_hit / (1 - _SETTINGS.typical_hit)) - np.median(played_log_odds)
    return blend
