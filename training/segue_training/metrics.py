"""Scores of a classifier. Arrays in, numbers out."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from segue.audio.features import Floats

Targets = NDArray[np.int64]


def calibration_error(probabilities: Floats, targets: Targets, *, bins: int = 10) -> float:
    """The gap between confidence and accuracy in equal bins of confidence, weighted by their clips."""
    confidence = probabilities.max(axis=1)
    gaps = (probabilities.argmax(axis=1) == targets) - confidence
    places = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(places, gaps)).sum() / len(targets))


def best_sharpness(logits: Floats, targets: Targets) -> float:
    """The factor on the logits that makes the targets most likely.

    It is bounded, as a few clips that are all right would ask for certainty.
    """
    factors = np.geomspace(0.2, 3, 100)
    likelihoods = [log_softmax(logits * f, axis=1)[np.arange(len(targets)), targets].sum() for f in factors]
    return float(factors[np.argmax(likelihoods)])


def confusion(guesses: Targets, targets: Targets, labels: int) -> Targets:
    """(true label, guessed label) counts."""
    return np.bincount(targets * labels + guesses, minlength=labels**2).reshape(labels, labels)
