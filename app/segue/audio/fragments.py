"""Choose the few seconds of a song that the network hears."""

import math
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import NDArray

from segue.audio.constants import FRAGMENT_SECONDS, RANGE_DB, SAMPLE_RATE
from segue.audio.decoder import AudioReader, Source, open_audio
from segue.audio.errors import AudioError, Silence
from segue.audio.features import Floats, below_peak, heard_power, mel_decibels

# Time goes on fragments alone. A clip is heard well enough in six; a whole track varies more.
CLIP_FRAGMENTS, TRACK_FRAGMENTS = 6, 9
_LONGEST_CLIP_SECONDS = 45
MIN_SECONDS = 0.5

_SILENCE = 2e-4  # -74 dB of full scale: above 16-bit dither, below any music.
_FAINT = 0.03  # -30 dB. A file whose only sound is hiss that peaks under this is silent.
_MAX_LEAD_SECONDS = 600
# A fragment is scaled to its own peak, which would turn the noise of a pause into a sound of its own.
_PAUSE = 10 ** (-45 / 20)
# Where most of a file is pauses or hiss, it is searched for its sound at this many points.
_MOST_PROBES, _PROBE_SECONDS = 120, 6


@dataclass(frozen=True)
class Fragments:
    samples: Floats  # (fragments, FRAGMENT_SAMPLES), scaled to a peak of about 1
    decibels: Floats  # (fragments, frames, bands): the mel spectrograms of `samples`
    duration_s: float  # of the whole file


@dataclass(frozen=True)
class _Piece:
    samples: Floats  # At `SAMPLE_RATE`, divided by `swing`.
    decibels: Floats
    swing: float  # Half the distance from the lowest sample to the highest.
    is_hiss: bool


def read_fragments(source: Source, *, limit: int | None = None) -> Fragments:
    """Fragments spread evenly over the parts of a song that have sound. Little else is decoded."""
    with open_audio(source) as audio:
        onset = _onset(audio)
        pieces, complete = _spread(audio, onset, limit)
        if not complete:  # The header overstates the length, as after an interrupted download.
            audio.measure()
            pieces, _ = _spread(audio, onset, limit)
        if not pieces:
            raise AudioError(f"the audio is too short: it needs at least {MIN_SECONDS} s of sound")
        kept = _sounding(pieces)
        if 2 * len(kept) < len(pieces) or max(piece.swing for piece in kept) < _FAINT:
            kept = _search(audio, onset, pieces)
    if not kept:
        raise Silence(audio.duration_s)
    gains = np.array([piece.swing for piece in kept], np.float32)[:, None] / max(p.swing for p in kept)
    samples = np.array([piece.samples for piece in kept]) * gains
    decibels = np.array([piece.decibels for piece in kept]) + 20 * np.log10(gains[:, None])
    return Fragments(samples, decibels, audio.duration_s)


def _spread(audio: AudioReader, onset: int, limit: int | None) -> tuple[list[_Piece], bool]:
    """Pieces from the onset to the end, and whether the file was as long as it said."""
    size = FRAGMENT_SECONDS * audio.rate
    span = max(0, round(audio.duration_s * audio.rate) - onset)
    limit = limit or (TRACK_FRAGMENTS if span > _LONGEST_CLIP_SECONDS * audio.rate else CLIP_FRAGMENTS)
    count = min(limit, max(1, math.ceil(span / size - 0.25)))
    # In whole seconds: encoders pad the end, and a shift of milliseconds can move a close call.
    centres = (np.arange(count) + 0.5) * round(span / audio.rate) * audio.rate / count
    starts = onset + np.clip(centres - size / 2, 0, max(0, span - size)).astype(int)
    read = [audio.read(start, size) for start in starts.tolist()]
    pieces = [_piece(samples, audio.rate) for samples in read if len(samples) >= MIN_SECONDS * audio.rate]
    return pieces, len(read[-1]) >= min(size, span) - audio.rate // 4


def _search(audio: AudioReader, onset: int, pieces: list[_Piece]) -> list[_Piece]:
    """The sound of a file that `pieces` may have missed, as either side of a long gap. Empty for silence."""
    size = FRAGMENT_SECONDS * audio.rate
    last = max(onset, round(audio.duration_s * audio.rate) - size)
    count = min(_MOST_PROBES, 2 + (last - onset) // (_PROBE_SECONDS * audio.rate))

    def piece_at(start: int) -> _Piece:
        return _piece(audio.read(start, size), audio.rate)

    # Only each probe's level is kept, which bounds the memory.
    starts = np.unique(np.linspace(onset, last, count).astype(int))
    swings = np.array([0 if probe.is_hiss else probe.swing for probe in map(piece_at, starts.tolist())])
    least = _PAUSE * swings.max()
    if 2 * len(kept := _sounding(pieces, least)) >= len(pieces):
        return kept
    if len(found := starts[swings >= max(least, _SILENCE / 2)]):
        chosen = found[((np.arange(len(pieces)) + 0.5) * len(found) / len(pieces)).astype(int)]
        return [piece_at(start) for start in np.unique(chosen).tolist()]
    # Loud noise is a sound like any other, where there is nothing else.
    return kept or [piece for piece in pieces if piece.swing >= _FAINT]


def _sounding(pieces: list[_Piece], least: float = 0) -> list[_Piece]:
    """Without the pauses and the hiss."""
    sounds = [piece for piece in pieces if not piece.is_hiss]
    least = max(least, _SILENCE / 2, *(_PAUSE * piece.swing for piece in sounds))
    return [piece for piece in sounds if piece.swing >= least]


def _piece(samples: Floats, rate: int) -> _Piece:
    if len(samples) != FRAGMENT_SECONDS * rate:
        # Padding with the clip itself keeps it sounding like music, where zeros would not.
        samples = np.resize(samples, FRAGMENT_SECONDS * rate)
    swing = float(samples.max()) / 2 - float(samples.min()) / 2
    samples = samples / swing if swing >= _SILENCE / 2 else np.zeros_like(samples)
    if rate != SAMPLE_RATE:
        samples = soxr.resample(samples, rate, SAMPLE_RATE)
    decibels = mel_decibels(samples)
    return _Piece(samples, decibels, swing, _is_hiss(decibels))


def _is_hiss(decibels: Floats) -> bool:
    """Noise that holds its level at every pitch, and has no tone in it.

    In blocks of 10 frames by 12 bands, such noise wavers by about 0.4 dB. The densest metal wavers by 0.6.
    """
    power = heard_power(decibels[1:121, :108])
    levels = 10 * np.log10(np.einsum("tfgb->tg", power.reshape(12, 10, 9, 12)))
    if (levels.std(axis=0) > 0.55).sum() > 4:  # In most of the nine ranges.
        return False
    spectrum = 10 * np.log10(power.mean(axis=0)[2:])  # From above mains hum.
    return bool((spectrum[4:-4] - np.maximum(spectrum[:-8], spectrum[8:])).max() < 6)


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
            if start:
                raise Silence(start / audio.rate)
            break
    return start


def preview_spectrogram(source: Source) -> NDArray[np.uint8]:
    """A picture of what the network hears: (64 bands, lowest first; up to 234 frames), 255 the loudest."""
    decibels = below_peak(read_fragments(source).decibels)
    pooled = decibels.reshape(-1, 5, decibels.shape[2] // 2, 2).mean(axis=(1, 3))
    picture: NDArray[np.uint8] = (255 * (1 + pooled.T / RANGE_DB)).astype(np.uint8, order="C")
    return picture
