"""Sounds that no recording at hand has, and the wear that any recording may show."""

import io

import av
import numpy as np
from numpy.random import Generator
from scipy import signal

from segue.audio.constants import FRAGMENT_SAMPLES, SAMPLE_RATE
from segue.audio.decoder import open_audio
from segue.audio.features import Floats


def generated(random: Generator, bpm: float | None) -> Floats:
    """Six fragments of beeps, clicks or notes: at this tempo or, without one, at random or held."""
    length = 6 * FRAGMENT_SAMPLES
    held = bpm is None and random.random() < 0.4
    if bpm:
        starts = np.arange(random.random(), 18, 60 / bpm)
    else:
        starts = np.zeros(random.integers(1, 5)) if held else random.uniform(0, 18, random.integers(15, 120))
    ring_s = 100 if held else _between(random, 0.005, 0.4)
    time = np.arange(min(length, round(5 * ring_s * SAMPLE_RATE))) / SAMPLE_RATE
    envelope = np.exp(-time / ring_s) if random.random() < 0.7 else time < ring_s / 2
    root, brightness, noise, tuneful, glide = _between(random, 60, 2000), *random.random(4)
    sound = random.normal(0, _between(random, 1e-5, 1e-2), length)
    for start in (starts * SAMPLE_RATE).astype(int):
        hertz = root * 2 ** (random.integers(12) / 12 if tuneful > 0.4 else 0)
        phase = 2 * np.pi * hertz * time * (1 + time * max(0, glide - 0.8))
        note = sum((brightness**2) ** n * np.sin((n + 1) * phase) for n in range(4))
        note = (random.normal(size=len(time)) if noise > 0.8 else note) * envelope
        sound[start : start + len(time)] += note[: length - start]
    return sound.reshape(6, -1).astype(np.float32)


def worn(fragments: Floats, random: Generator) -> Floats:
    """As if in a room, over a telephone, compressed or on a noisy tape. Speech and music get the same wear,
    so that none of it tells them apart."""
    sound = fragments.ravel() / fragments.std()
    if random.random() < 0.4:
        time = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
        echo = random.normal(size=len(time)) * np.exp(-time / random.uniform(0.02, 0.12))
        sound = sound + signal.fftconvolve(sound, echo / np.linalg.norm(echo))[: len(sound)] * random.random()
    if random.random() < 0.5:
        band = _between(random, 40, 400), random.uniform(3000, 8000)
        sound = signal.sosfilt(signal.butter(6, band, "bandpass", fs=SAMPLE_RATE, output="sos"), sound)
    if random.random() < 0.3:
        sound = np.tanh(sound * random.uniform(0.3, 1.5))
    if random.random() < 0.5:
        noise = signal.lfilter([1], [1, -random.uniform(0, 0.98)], random.normal(size=len(sound)))
        sound = sound + noise * sound.std() / noise.std() * _between(random, 0.01, 0.25)
    if random.random() < 0.5:  # Another pitch and pace, as of a child or a slower reader.
        places = np.arange(len(sound)) * _between(random, 0.85, 1.25) % (len(sound) - 1)
        sound = np.interp(places, np.arange(len(sound)), sound)
    return np.asarray(sound, np.float32).reshape(fragments.shape)


def through_mp3(fragments: Floats) -> Floats:
    """At 32 kb/s in mono, which is what a channel gets in a 64 kb/s file."""
    file = io.BytesIO()
    with av.open(file, "w", format="mp3") as container:
        stream = container.add_stream("libmp3lame", SAMPLE_RATE, layout="mono", bit_rate=32_000)
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(fragments.reshape(1, -1) / 2, format="flt", layout="mono")
        frame.sample_rate = SAMPLE_RATE
        container.mux(stream.encode(frame) + stream.encode(None))
    with open_audio(file) as audio:
        return np.resize(audio.read(0, fragments.size), fragments.shape)


def _between(random: Generator, low: float, high: float) -> float:
    """Evenly on a log scale."""
    return float(low * (high / low) ** random.random())
