"""What is heard besides genre: tempo, energy, moods, and whether it is music at all.

Three small heads, in `traits.npz`, read the spectrograms and the shipped network's embeddings.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import numpy as np
from scipy.special import expit, softmax

from segue.audio.constants import SHIPPED_HEADS
from segue.audio.features import Floats
from segue.audio.rhythm import TEMPI, loudness, measure_tempi, onsets

# Hiding a song, or its tempo, costs more than the opposite mistake, so each takes more than an even chance.
_SPEECH_CHANCE = 0.6
_NO_BEAT_CHANCE = 0.75
_KILOHERTZ_BAND = 40


@dataclass(frozen=True)
class Traits:
    kind: Literal["music", "speech", "silence"]
    bpm: float | None = None
    energy: float | None = None
    moods: dict[str, float] = field(default_factory=dict)  # The words that apply, strongest first.


SILENCE = Traits("silence")


class Heads:
    """`arrays` holds `moods`, the words, and each head's layers as `HEAD.N.weight` and `HEAD.N.bias`."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays = dict(arrays)
        self.words: list[str] = self.arrays["moods"].tolist()

    def hear(self, spectrograms: Floats, embeddings: Floats) -> Traits:
        """From one song's fragments, and the shipped network's embedding of each."""
        levels = loudness(spectrograms)
        rises = onsets(levels)
        if self.speech_chance(speech_measures(levels, embeddings)) > _SPEECH_CHANCE:
            return Traits("speech")
        weights = self.mood_weights(embeddings.mean(axis=0))
        # The strongest word is given even where none is sure.
        order = np.argsort(-weights)[: max(1, (weights >= 0.5).sum())]
        moods = {self.words[index]: round(float(weights[index]), 3) for index in order}
        return Traits("music", self.bpm(measure_tempi(rises)), energy(levels, rises), moods)

    def speech_chance(self, measures: Floats) -> float:
        return float(expit(self._run("speech", measures)).mean())

    def mood_weights(self, embedding: Floats) -> Floats:
        weights: Floats = expit(self._run("mood", embedding))
        return weights

    def bpm(self, measures: Floats) -> float | None:
        """The head scores each tempo against there being no steady beat, which scores 0."""
        chances = softmax(np.append(self._run("tempo", measures), 0))
        if chances[-1] > _NO_BEAT_CHANCE:
            return None
        best = int(np.convolve(chances[:-1], np.ones(5), "same").argmax())
        near = slice(max(0, best - 2), min(best + 3, len(TEMPI)))
        return round(float(np.average(TEMPI[near], weights=chances[near])), 1)

    def _run(self, head: str, values: Floats) -> Floats:
        layer = 0
        while (weight := self.arrays.get(f"{head}.{layer}.weight")) is not None:
            inputs = np.maximum(values, 0) if layer else values
            values = inputs @ weight + self.arrays[f"{head}.{layer}.bias"]
            layer += 1
        return values


@cache
def shipped_heads() -> Heads:
    with np.load(SHIPPED_HEADS, allow_pickle=False) as arrays:
        return Heads(arrays)


def speech_measures(levels: Floats, embeddings: Floats) -> Floats:
    """A row for each fragment: its embedding, and how its level swings, as it does between syllables."""
    level = levels.mean(axis=2)
    level /= level.mean(axis=1, keepdims=True)
    swings = [level.std(axis=1), (level < 0.3).mean(axis=1), np.abs(np.diff(level, axis=1)).mean(axis=1)]
    return np.column_stack([embeddings, *swings]).astype(np.float32)


def energy(levels: Floats, rises: Floats) -> float:
    """Half is how full the sound is above 1 kHz, and half how often and sharply it rises there.

    Both are relative to the fragment's own level. The ranges span quiet piano to dense metal or dance music.
    """
    fullness = np.interp(levels[:, :, _KILOHERTZ_BAND:].mean(), (0.7, 3.6), (0, 1))
    attack = np.interp(rises[:, :, _KILOHERTZ_BAND:].mean(), (0.2, 0.6), (0, 1))
    return round(float(fullness + attack) / 2, 3)
