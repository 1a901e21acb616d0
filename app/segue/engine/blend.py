"""Signals to one score: a linear model with a small hidden layer."""

from typing import NamedTuple

import numpy as np

from segue.engine.inputs import Floats


class Blend(NamedTuple):
    inputs: Floats  # (columns, hidden)
    thresholds: Floats  # (hidden,)
    outputs: Floats  # (hidden,)
    linear: Floats  # (columns,)
    bias: Floats  # (1,)

    @classmethod
    def of(cls, weights: Floats) -> "Blend":
        """One with no hidden layer."""
        nothing = np.zeros(0, np.float32)
        return cls(
            np.zeros((len(weights), 0), np.float32), nothing, nothing, weights, np.full(1, -4, np.float32)
        )

    def score(self, signals: Floats) -> Floats:
        """Each song's log-odds of being played, up to a constant, from its row of signals."""
        scores: Floats = self.hidden(signals) @ self.outputs
        scores += signals @ self.linear
        scores += self.bias
        return scores

    def hidden(self, signals: Floats) -> Floats:
        hidden: Floats = signals @ self.inputs
        return np.maximum(hidden, self.thresholds, out=hidden)
