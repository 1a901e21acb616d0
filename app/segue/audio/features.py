"""The log-mel front end. It agrees with librosa's defaults, in float32 and a batch at a time."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, sparse

from segue.audio.constants import BANDS, HOP, RANGE_DB, SAMPLE_RATE, WINDOW

Floats = NDArray[np.float32]

_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
_PADDING = np.zeros(WINDOW // 2, np.float32)
_LEAST_POWER = 1e-10


def band_edges(bands: int = BANDS, top_hz: float = SAMPLE_RATE / 2) -> NDArray[np.float64]:
    """The `bands + 2` corners, in Hz, of triangular filters on Slaney's mel scale.

    That scale is linear up to 1 kHz (mel 15), and then takes 27 steps to each factor of 6.4.
    """
    mels = np.linspace(0, 15 + 27 * np.log(top_hz / 1000) / np.log(6.4), bands + 2)
    edges: NDArray[np.float64] = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))
    return edges


# Lossy codecs keep or drop what lies above this as they please, and the training clips have none of it.
CUTOFF_HZ = 7000
HEARD_BANDS = int((band_edges()[2:] < CUTOFF_HZ).sum())


@cache
def mel_filters(bands: int = BANDS, rate: int = SAMPLE_RATE, window: int = WINDOW) -> sparse.csr_array:
    """Unit-area triangles, (bands, bins). Sparse: a bin feeds two bands at most, and BLAS stays idle."""
    hertz = np.fft.rfftfreq(window, 1 / rate)
    triangles = [
        np.interp(hertz, corners, [0, 2 / (corners[2] - corners[0]), 0])
        for corners in sliding_window_view(band_edges(bands, rate / 2), 3)
    ]
    return sparse.csr_array(np.array(triangles, dtype=np.float32))


def mel_decibels(samples: Floats) -> Floats:
    """Mel power in dB, (frames, bands), of mono samples at `SAMPLE_RATE`."""
    frames = sliding_window_view(np.concatenate([_PADDING, samples, _PADDING]), WINDOW)[::HOP]
    power = np.abs(fft.rfft(frames * _HANN))
    power *= power
    decibels: Floats = 10 * np.log10(np.maximum(mel_filters() @ power.T, _LEAST_POWER)).T
    return decibels


def below_peak(decibels: Floats) -> Floats:
    """(fragments, frames, bands) relative to each fragment's peak, as the network takes them."""
    relative: Floats = np.maximum(decibels - decibels.max(axis=(1, 2), keepdims=True), -RANGE_DB)
    return relative


def log_mel(fragments: Floats) -> Floats:
    """(fragments, samples) to (fragments, frames, bands), in dB relative to each fragment's peak."""
    return below_peak(np.array([mel_decibels(fragment) for fragment in fragments]))


def heard_power(decibels: Floats) -> Floats:
    """Linear power of the bands under the cutoff, which are on the last axis."""
    power: Floats = np.exp(decibels[..., :HEARD_BANDS] * np.float32(np.log(10) / 10))
    return power
