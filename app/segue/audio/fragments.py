"""Choose the few seconds of a song that the network hears."""

import math
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import NDArray

from segue.audio.constants import FRAGMENT_SECONDS, RANGE_DB, SAMPLE_RATE
from segue.audio.decoder import AudioReader, Source, open_audio
from segue.audio.errors import AudioError
from segue.audio.features import Floats, log_mel

# Time goes on fragments alone. A clip is heard well enough in six; a whole track varies more.
CLIP_FRAGMENTS, TRACK_FRAGMENTS = 6, 9
_LONGEST_CLIP_SECONDS = 45
MIN_SECONDS = 0.5

_SILENCE = 2e-4  # -74 dB of full scale: above 16-bit dither, below any music.
_MAX_LEAD_SECONDS = 600
# A fragment is scaled to its own peak, which would turn the hiss of a pause into a sound of its own.
_PAUSE = 10 ** (-45 / 20)


@dataclass(frozen=True)
class Fragments:
    samples: Floats  # (fragments, FRAGMENT_SAMPLES), scaled to a peak of about 1
    duration_s: float  # of the whole file


def read_fragments(source: Source, *, limit: int | None = None) -> Fragments:
    """Fragments spread evenly from the first sound to the end. Only they are decoded."""
    with open_audio(source) as audio:
        pieces, complete = _spread(audio, limit)
        if not complete:  # The header overstates the length, as after an interrupted download.
            audio.measure()
            pieces, _ = _spread(audio, limit)
    size = FRAGMENT_SECONDS * audio.rate
    pieces = [piece for piece in pieces if len(piece) >= MIN_SECONDS * audio.rate]
    if not pieces:
        raise AudioError(f"the audio is too short: it needs at least {MIN_SECONDS} s of sound")
    swings = [float(piece.max()) / 2 - float(piece.min()) / 2 for piece in pieces]
    if max(swings) < _SILENCE / 2:
        raise AudioError("the audio is silent")
    pieces = [piece for piece, swing in zip(pieces, swings, strict=True) if swing >= _PAUSE * max(swings)]
    # Padding with the clip itself keeps it sounding like music, where zeros would not.
    samples = np.array([piece if len(piece) == size else np.resize(piece, size) for piece in pieces])
    samples /= max(swings)
    if audio.rate != SAMPLE_RATE:
        samples = soxr.resample(samples.T, audio.rate, SAMPLE_RATE).T
    return Fragments(samples, audio.duration_s)


def _spread(audio: AudioReader, limit: int | None) -> tuple[list[Floats], bool]:
    """The fragments at the file's own rate, and whether the file was as long as it said."""
    size = FRAGMENT_SECONDS * audio.rate
    onset = _onset(audio)
    span = max(0, round(audio.duration_s * audio.rate) - onset)
    limit = limit or (TRACK_FRAGMENTS if span > _LONGEST_CLIP_SECONDS * audio.rate else CLIP_FRAGMENTS)
    count = min(limit, max(1, math.ceil(span / size - 0.25)))
    # In whole seconds: encoders pad the end, and a shift of milliseconds can move a close call.
    centres = (np.arange(count) + 0.5) * round(span / audio.rate) * audio.rate / count
    starts = onset + np.clip(centres - size / 2, 0, max(0, span - size)).astype(int)
    pieces = [audio.read(start, size) for start in starts.tolist()]
    return pieces, len(pieces[-1]) >= min(size, span) - audio.rate // 4


def _onset(audio: AudioReader) -> int:
    """The point that fragments are placed from, so that leading silence moves none of them.

    The first sound depends on gain and on a codec's noise. Where the next half second first reaches a tenth
    of its peak, treble aside, does not.
    """
    first = _first_sound(audio)
    if audio.duration_s - first / audio.rate <= FRAGMENT_SECONDS:
        return first
    opening = audio.read(first, audio.rate // 2)
    if not len(opening):
        return first
    levels = np.abs(np.convolve(opening, np.hanning(3 + audio.rate // 4000), "same"))
    return first + int((levels >= levels.max() / 10).argmax())


def _first_sound(audio: AudioReader) -> int:
    start = 0
    while start < _MAX_LEAD_SECONDS * audio.rate:
        count = min(start + audio.rate // 50, audio.rate)  # Most songs start at once.
        samples = audio.read(start, count)
        if (loud := np.abs(samples) > _SILENCE).any():
            return start + int(loud.argmax())
        start += len(samples)
        if len(samples) < count:
            if start < MIN_SECONDS * audio.rate:
                return 0
            raise AudioError("the audio is silent")
    return start


def preview_spectrogram(source: Source) -> NDArray[np.uint8]:
    """A picture of what the network hears: (64 bands, lowest first; up to 234 frames), 255 the loudest."""
    decibels = log_mel(read_fragments(source).samples)
    pooled = decibels.reshape(-1, 5, decibels.shape[2] // 2, 2).mean(axis=(1, 3))
    picture: NDArray[np.uint8] = (255 * (1 + pooled.T / RANGE_DB)).astype(np.uint8, order="C")
    return picture
