"""Generated music for the demo and the tests: a few styles, and any number of clips in each."""

import io
import wave
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from segue.audio.constants import SAMPLE_RATE

Wave = NDArray[np.floating]


@dataclass(frozen=True)
class _Style:
    """Each pattern is a bar of sixteen steps, with an x where the instrument plays."""

    name: str
    tempo: int
    chords: str
    ring_s: float  # How long a chord takes to fade.
    brightness: float  # How much of each overtone the next one keeps.
    root_hz: float = 220
    attack_s: float = 0.004
    drive: float = 0  # Distortion.
    melody: str = ""
    bass: str = ""
    kick: str = ""
    snare: str = ""
    hat: str = ""


_STYLES = (
    _Style("strings", 60, "x.......x.......", 2.5, 0.55, 262, attack_s=0.35, melody="x...x...x...x.x."),
    _Style("thrash", 180, "x.xxx.xxx.xxx.xx", 0.25, 0.9, 98, drive=25, kick="x.x.x.x.x.x.x.x.",
           snare="....x.......x...", hat="x.x.x.x.x.x.x.x."),
    _Style("dance", 122, "x.....x.....x...", 0.3, 0.8, 330, bass="..x...x...x...x.", kick="x...x...x...x...",
           snare="....x.......x...", hat="..x...x...x...x."),
    _Style("beats", 92, "x...............", 0.1, 0.5, 165, bass="x......x..x.....", kick="x..x...x..x..x..",
           snare="....x.......x..x", hat="x.x.x.xxx.x.x.xx"),
    _Style("piano", 130, "x.....x.....x...", 0.5, 0.35, 196, melody="x..xx..xx.xx.x.x",
           bass="x...x...x...x..."),
    _Style("offbeat", 76, "..x...x...x...x.", 0.05, 0.75, 392, bass="x..x.x..x.xx....",
           kick="....x.......x..."),
)  # fmt: skip
STYLES = tuple(style.name for style in _STYLES)

_PENTATONIC = (0, 3, 5, 7, 10, 12)
_CYCLE = np.linspace(0, 2 * np.pi, 1024, endpoint=False)


def synthetic_clip(style: int, seed: int, seconds: float = 6.0) -> bytes:
    """A mono WAV in `STYLES[style % len(STYLES)]`. The seed picks the key, the tempo and the notes."""
    samples = _compose(_STYLES[style % len(_STYLES)], np.random.default_rng([style, seed]), seconds)
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        writer.writeframes((samples * 26_000 / np.abs(samples).max()).astype(np.int16).tobytes())
    return file.getvalue()


def _compose(style: _Style, random: np.random.Generator, seconds: float) -> Wave:
    length = round(seconds * SAMPLE_RATE)
    step = round(SAMPLE_RATE * 15 / (style.tempo * random.uniform(0.95, 1.05)))
    key = style.root_hz * 2 ** (random.integers(-2, 3) / 12)
    roots = key * 2 ** (random.choice([0, 3, 5, -2, -5], length // (16 * step) + 1) / 12)
    timbre = np.sum([style.brightness**n * np.sin((n + 1) * _CYCLE) for n in range(10)], axis=0)
    timbre /= np.abs(timbre).max()

    def track(pattern: str, ring_s: float, sound: Callable[[float, Wave], Wave], attack_s: float) -> Wave:
        """Play `sound(the bar's root in Hz, seconds since the note began)` at each x."""
        out = np.zeros(length)
        time = np.arange(min(length, round(5 * ring_s * SAMPLE_RATE))) / SAMPLE_RATE
        envelope = np.minimum(time / attack_s, 1) * np.exp(-time / ring_s)
        for index, start in enumerate(range(0, length, step)):
            if pattern and pattern[index % 16] == "x":
                note = sound(roots[index // 16], time[: length - start])
                out[start : start + len(note)] += note * envelope[: len(note)] * random.uniform(0.8, 1)
        return out

    def tone(hertz: float, time: Wave) -> Wave:
        note: Wave = timbre[(hertz * len(timbre) * time).astype(int) % len(timbre)]
        return note

    def chord(root: float, time: Wave) -> Wave:
        return (tone(root, time) + tone(root * 1.498, time) + tone(root * 2.378, time)) / 4

    def melody(root: float, time: Wave) -> Wave:
        return tone(2 * root * 2 ** (random.choice(_PENTATONIC) / 12), time) / 3

    def bass(root: float, time: Wave) -> Wave:
        return np.sin(2 * np.pi * 70 * root / key * time) / 2

    def kick(_: float, time: Wave) -> Wave:
        thud: Wave = np.sin(2 * np.pi * (50 * time - 3 * np.expm1(-40 * time)))  # Falls to 50 Hz.
        return thud

    def snare(_: float, time: Wave) -> Wave:
        return random.normal(0, 0.4, len(time))

    def hat(_: float, time: Wave) -> Wave:
        return np.diff(random.normal(0, 0.15, len(time) + 1))

    mix = track(style.chords, style.ring_s, chord, style.attack_s)
    if style.drive:
        mix = np.tanh(style.drive * (mix + random.normal(0, 0.02, length)))
    mix += track(style.melody, style.ring_s / 2, melody, style.attack_s)
    mix += track(style.bass, 0.2, bass, 0.005)
    mix += track(style.kick, 0.09, kick, 0.001)
    mix += track(style.snare, 0.06, snare, 0.001)
    mix += track(style.hat, 0.03, hat, 0.001)
    return mix + random.normal(0, 0.002, length)
