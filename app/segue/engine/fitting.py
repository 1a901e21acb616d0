"""Fitting the blend's weights to lists in which the played songs are known."""

import numpy as np

from segue.engine.blend import SIGNALS, Blend
from segue.engine.inputs import Floats, Mask

_HIDDEN = 24
_STEPS, _LEAST_STEPS = 1200, 200
_BATCH = 32  # lists
_RATE = 0.01
_DECAY = 25.0  # against the summed loss, so the fixed weights matter less as the data grows
_LINEAR_DECAY = 0.2
_EVENNESS = 0.75
_SAMPLE = 1000  # lists
_TYPICAL_HIT = 0.3


def fit_blend(
    signals: Floats, played: Mask, weights: Floats, start: Blend, rng: np.random.Generator
) -> Blend:
    """Learn a correction to the linear blend `start`, by Adam on a softmax over each list.

    `signals` is lists x songs x signals. Each list has a played song, and padding has no weight.
    A signal that never varies here keeps its weight from `start`.
    """
    lists, length, width = signals.shape
    sample = signals[:_SAMPLE][weights[:_SAMPLE] > 0]
    mean = sample.mean(axis=0, dtype=np.float64).astype(np.float32)
    spread = sample.std(axis=0, dtype=np.float64)
    scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 1e-2), 0).astype(np.float32)
    # Its weight stays fixed: a learned one fits the few hidden songs, and ranks other new ones worse.
    scale[SIGNALS.index("sound_neighbours")] = 0
    base, hits = signals @ start.linear, played * weights
    found = hits.sum(axis=1, keepdims=True)
    # A listener with many held-out songs counts for more, but far from in proportion.
    importance = np.maximum(found, 1) ** np.float32(-_EVENNESS) / _BATCH

    learned = Blend(
        rng.standard_normal((width, _HIDDEN), np.float32) / np.float32(width**0.5),
        *(np.zeros(size, np.float32) for size in (_HIDDEN, _HIDDEN, width, 1)),
    )
    velocity, variance = ([np.zeros_like(part) for part in learned] for _ in range(2))
    decay, steps = _DECAY / lists, min(_STEPS, _LEAST_STEPS + lists // 4)
    for step in range(steps):
        batch = rng.integers(lists, size=_BATCH)
        standard = (signals[batch].reshape(-1, width) - mean) * scale
        log_odds = learned.score(standard).reshape(_BATCH, length) + base[batch]
        odds = np.exp(np.clip(log_odds - log_odds.mean(axis=1, keepdims=True), -40, 40)) * weights[batch]
        expected = odds * (found[batch] / odds.sum(axis=1, keepdims=True))
        error = ((expected - hits[batch]) * importance[batch]).ravel()
        hidden = learned.hidden(standard)
        back = error[:, None] * (hidden > learned.thresholds)
        gradients = (
            standard.T @ back * learned.outputs + decay * learned.inputs,
            (error.sum() - np.ones_like(error) @ back) * learned.outputs,
            error @ hidden + decay * learned.outputs,
            error @ standard + _LINEAR_DECAY * decay * learned.linear,
        )
        for part, gradient, speed, noise in zip(learned, gradients, velocity, variance, strict=False):
            speed += 0.1 * (gradient - speed)
            noise += 0.01 * (gradient * gradient - noise)
            part -= _RATE * (1 - step / steps) * speed / (np.sqrt(noise) + 1e-8)

    # Fold the standardisation in, so that serving scores raw signals.
    inputs = learned.inputs * scale[:, None]
    linear = start.linear + learned.linear * scale
    blend = Blend(inputs, learned.thresholds + mean @ inputs, learned.outputs, linear, learned.bias)
    # A softmax leaves the level open. Set it so that a typical played song scores _TYPICAL_HIT.
    blend.bias[:] = np.log(_TYPICAL_HIT / (1 - _TYPICAL_HIT)) - np.median(blend.score(signals[played]))
    return blend
