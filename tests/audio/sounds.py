"""Sounds for tests, where no recording can be shipped."""

import io

import numpy as np
import soundfile
from scipy import signal

_VOWELS = [(730, 1090, 2440), (270, 2290, 3010), (530, 1840, 2480), (300, 870, 2240), (570, 840, 2410)]


def wav(samples, rate=22_050):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format="WAV", subtype="FLOAT")
    return file.getvalue()


def babble(seconds, rate=22_050):
    """Like talk: syllables of uneven length, each a hiss and then a vowel at a gliding pitch, with pauses."""
    random, parts = np.random.default_rng(0), []
    while sum(map(len, parts)) < seconds * rate:
        length = int(random.uniform(0.08, 0.25) * rate)
        vowel = signal.sawtooth(2 * np.pi * np.linspace(*random.uniform(90, 150, 2), length).cumsum() / rate)
        for hertz in _VOWELS[random.integers(len(_VOWELS))]:
            vowel = signal.lfilter([1], [1, -1.96 * np.cos(2 * np.pi * hertz / rate), 0.98**2], vowel)
        hiss = np.diff(random.normal(0, 0.01, int(random.uniform(0.01, 0.08) * rate)))
        pause = np.zeros(int(random.choice([0, 0, 0, 0.05, 0.35]) * rate))
        parts += [hiss, vowel * np.hanning(length) ** 0.5 * random.uniform(0.03, 0.1) / vowel.std(), pause]
    return np.concatenate(parts)
