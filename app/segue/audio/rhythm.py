"""How well each tempo fits a song's onsets. The tempo head, in `traits`, weighs these measures."""

from functools import cache

import numpy as np
from scipy import fft

from segue.audio.constants import FRAGMENT_FRAMES, HOP, SAMPLE_RATE
from segue.audio.features import Floats, heard_power

TEMPI = np.geomspace(40, 280, 132)  # Beats a minute, 1.5% apart.

_RANGES = (0, 6, 18, 40, 72)  # The first mel band of each range, from the kick drum to the cymbals.
_BEATS = np.array([1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 1, 1.5, 2, 3, 4])  # Lags of the autocorrelation.
_HARMONICS = np.array([1 / 2, 1, 2, 3, 4])  # Places in the spectrum, as multiples of the tempo.
_FRAMES = FRAGMENT_FRAMES - 2
_FFT = 2 * _FRAMES
_FINE = 4  # Lags to a frame.
# Onsets this weak count for half. Otherwise the flutter of a held note would be scaled up to a beat.
_LEAST_POWER = 0.05**2 * _FRAMES

MEASURES = (len(_RANGES) + 1) * (len(_BEATS) + len(_HARMONICS)) + 3


def loudness(spectrograms: Floats) -> Floats:
    """(fragments, frames, heard bands): log power that fades out 25 dB under each fragment's mean."""
    power = heard_power(spectrograms)
    levels: Floats = np.log1p(power * (300 / power.mean(axis=(1, 2), keepdims=True)))
    return levels


def onsets(levels: Floats) -> Floats:
    """How much each band of `loudness` has risen in the last two frames."""
    rises: Floats = np.maximum(levels[:, 2:] - levels[:, :-2], 0)
    return rises


def measure_tempi(rises: Floats) -> Floats:
    """(tempi, MEASURES) from `onsets`: their autocorrelation and spectrum in each range and in all."""
    ranges = np.add.reduceat(rises, _RANGES, axis=2)
    sizes = np.diff([*_RANGES, rises.shape[2]], append=2 * rises.shape[2]).astype(np.float32)
    strength = np.concatenate([ranges, ranges.sum(axis=2, keepdims=True)], axis=2) / sizes
    power = np.abs(fft.rfft(strength - strength.mean(axis=1, keepdims=True), _FFT, axis=1)) ** 2
    power = (power / (power.mean(axis=1, keepdims=True) + _LEAST_POWER)).mean(axis=0)

    lags, weights, bins = _places()
    correlation = fft.irfft(power, _FINE * _FFT, axis=0)[lags] * weights[:, :, None]
    spectrum, below = np.log1p(power), bins.astype(int)
    share = (bins - below)[:, :, None]
    harmonics = spectrum[below] * (1 - share) + spectrum[below + 1] * share
    # Few fragments give strong peaks by chance, so the head is told how many there were.
    octaves = np.log2(TEMPI / 120)
    context = np.stack([2 * octaves, 2 * octaves**2, np.full(len(TEMPI), 3 / np.sqrt(len(rises)))], axis=1)
    measures = np.concatenate([correlation, harmonics], axis=1).reshape(len(TEMPI), -1)
    return np.concatenate([measures, context], axis=1, dtype=np.float32)


@cache
def _places() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each tempo: its lags, the weights that make up for less overlap at long ones, and its bins."""
    beat = (60 * SAMPLE_RATE / HOP / TEMPI)[:, None]  # In frames.
    overlap = 1 - beat * _BEATS / _FRAMES
    weights = np.where(overlap > 0, 3 * _FINE / np.maximum(overlap, 0.25), 0)
    lags = np.minimum(beat * _BEATS, _FRAMES) * _FINE
    return lags.round().astype(int), weights, _HARMONICS * _FFT / beat
