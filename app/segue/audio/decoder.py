"""Open untrusted audio, and read mono samples from any point in it."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, dropwhile
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
import soxr
from av.container import Flags, InputContainer

from segue.audio.errors import AudioError, Unreadable
from segue.audio.features import Floats

Source = Path | BinaryIO

MAX_SECONDS = 12 * 3600
SAMPLE_RATES = range(1000, 768_001)

# FFmpeg's names for the formats that are read, each with the suffixes that its files usually have.
_FORMATS = {
    "mp3": "mp3 mp2 mpga", "flac": "flac", "ogg": "ogg oga opus spx", "mov": "m4a m4b m4r mp4 alac",
    "wav": "wav", "w64": "w64", "aiff": "aiff aif aifc", "au": "au snd", "caf": "caf", "aac": "aac",
    "matroska": "mka webm weba", "asf": "wma", "ape": "ape", "wv": "wv", "tta": "tta", "tak": "tak",
    "shn": "shn", "mpc": "mpc mp+", "mpc8": "mpc", "dsf": "dsf", "iff": "dff", "ac3": "ac3", "eac3": "eac3",
    "dts": "dts", "amr": "amr", "oma": "oma aa3",
}  # fmt: skip
# For finding audio in a folder. Content alone decides whether a file is read.
SUFFIXES = frozenset(f".{suffix}" for suffixes in _FORMATS.values() for suffix in suffixes.split())
# These are bare runs of frames, which need not say how many there are.
_BARE_FORMATS = ("mp3", "aac", "ac3", "eac3", "dts", "amr")

# FFmpeg would follow a playlist or a concat script to other files and URLs. These formats hold their own
# audio, and no protocol is allowed, so the only bytes it can read are those of the file object it is given.
_OPTIONS = {
    "format_whitelist": ",".join(_FORMATS),
    "protocol_whitelist": "none",
    "max_probe_packets": "1",  # The default spends longer probing a WAV than decoding it.
}
# Lossy codecs need the frames before a point to get its samples right.
_WARM_UP_SECONDS = 0.15
# An exact seek in an MP3 reads every frame header on the way. Past this length, an estimate will do.
_EXACT_SEEK_SECONDS = 360
_SKIP_SECONDS = 4  # Up to here, passing over packets is quicker than a seek.
_BLOCK_SAMPLES = 1 << 18
_MAX_BAD_PACKETS = 500
_OPPOSITE = -0.5  # Channels that correlate less than this are in anti-phase.


@contextmanager
def open_audio(source: Source) -> Iterator["AudioReader"]:
    """Open a path or a seekable binary file, which is read from its start and left open."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
        except OSError as error:
            raise Unreadable(f"the file cannot be read: {error.strerror}") from error
        if file.seek(0, io.SEEK_END) == 0:
            raise AudioError("not audio: the file is empty")
        file.seek(0)
        try:
            container = av.open(_Unnamed(file), "r", container_options=_OPTIONS)
        except av.FFmpegError as error:
            raise AudioError(
                "not audio, or in an unsupported format (try MP3, FLAC, Ogg, Opus, M4A, WAV, AIFF or AU)"
            ) from error
        stack.enter_context(container)
        try:
            yield AudioReader(container)
        except av.FFmpegError as error:
            raise AudioError(f"the audio is damaged: {error.strerror}") from error


def _check_length(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise AudioError(f"the audio is too long: the limit is {MAX_SECONDS // 3600} hours")


class _Unnamed:
    """A file without its name, so that content alone decides the format."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.tell, self._file = file.read, file.tell, file

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError):  # A damaged header can point anywhere.
            return -1


class AudioReader:
    """The first audio stream of a file, as mono samples at its own `rate`."""

    def __init__(self, container: InputContainer) -> None:
        if not container.streams.audio:
            raise AudioError("not audio: the file has no audio stream")
        self._container = container
        self._stream = stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise AudioError("the audio is in an unsupported codec")
        stream.codec_context.thread_count = 1
        self.rate: int = stream.codec_context.sample_rate
        if self.rate not in SAMPLE_RATES:
            raise AudioError(f"not audio, or damaged: its sample rate is {self.rate} Hz")
        # PyAV keeps bytes that are not UTF-8 as surrogates, which no database or JSON can hold.
        self.tags = {
            key.lower(): text.encode(errors="surrogateescape").decode(errors="replace")
            for key, text in (stream.metadata | container.metadata).items()
        }
        self._tick = float(stream.time_base or 1 / self.rate)
        self._origin = stream.start_time or 0
        self._packets = self._demux()
        self._frames = self._decode()
        self._buffer: Floats = np.empty(0, np.float32)
        self._position = 0  # Of the buffer's first sample.

        stated = (stream.duration or 0) * self._tick or (container.duration or 0) / av.time_base
        guessed = container.format.name in _BARE_FORMATS and (not self._origin or self._is_a_guess(stated))
        self.duration_s = stated
        if guessed or stated <= 0:
            self.measure()
        _check_length(self.duration_s)
        if not guessed and stated > _EXACT_SEEK_SECONDS:
            container.flags |= Flags.fast_seek.value

    def _is_a_guess(self, seconds: float) -> bool:
        """Whether FFmpeg took this length from the first frame's bit rate, as it does where an MP3 is much
        larger than its header says: several files joined end to end, or one with a large picture after it."""
        if (first := next(self._packets, None)) is None:
            return True
        self._packets = chain([first], self._packets)
        bits = 8 * ((self._container.size or 0) - (first.pos or 0))
        return abs(seconds - bits / (self._stream.codec_context.bit_rate or 1)) < 1e-3

    def measure(self) -> None:
        """Take `duration_s` from the packets that are really there, whatever the header says."""
        self._seek(0)
        ticks = 0
        for packet in self._packets:
            if packet.pts is not None:
                ticks = max(ticks, packet.pts + (packet.duration or 0) - self._origin)
            _check_length(ticks * self._tick)
        self.duration_s = ticks * self._tick
        self._seek(0)
        self._frames, self._buffer, self._position = self._decode(), self._buffer[:0], 0

    def read(self, start: int, count: int) -> Floats:
        """`count` samples from sample `start` on, or fewer where the file ends."""
        if not self._position <= start <= self._position + len(self._buffer) + self.rate // 4:
            self._go_to(start)
        start = max(start, self._position)  # An inexact seek can land late.
        blocks, end = [self._buffer[start - self._position :]], self._position + len(self._buffer)
        while end < start + count and len(
            block := self._next_block(min(start + count - end, _BLOCK_SAMPLES))
        ):
            blocks.append(block[max(0, start - end) :])
            end += len(block)
        self._buffer, self._position = np.concatenate(blocks), min(start, end)
        return self._buffer[:count]

    def coded_packets(self) -> Iterator[bytes]:
        """The audio as stored, from where the reader stands. For use in place of `read`."""
        return map(bytes, self._packets)

    def _go_to(self, start: int) -> None:
        warm_up_s = _WARM_UP_SECONDS if self._stream.codec_context.codec.lossy else 0
        tick = self._origin + int((start / self.rate - warm_up_s) / self._tick)
        near = 0 < start - self._position - len(self._buffer) < _SKIP_SECONDS * self.rate
        self._buffer, self._position = self._buffer[:0], start
        if near:
            self._packets = dropwhile(
                lambda p: p.pts is not None and p.pts + (p.duration or 0) < tick, self._packets
            )
            self._stream.codec_context.flush_buffers()
        else:
            self._seek(tick if tick > self._origin else min(0, self._origin))
        self._frames = self._decode()
        if (first := next(self._frames, None)) is not None:
            if first.pts is not None:
                self._position = round((first.pts - self._origin) * self._tick * self.rate)
            self._buffer = self._to_mono(first)

    def _seek(self, tick: int) -> None:
        try:
            self._container.seek(tick, stream=self._stream)
            self._packets = self._demux()
        except av.FFmpegError:  # The file ends before its header says.
            self._packets = iter(())

    def _demux(self) -> Iterator["av.Packet[av.AudioStream]"]:
        try:
            yield from self._container.demux(self._stream)
        # A cut file ends here. PyAV raises IndexError for a stream that begins mid-file, as in a chained Ogg.
        except (av.InvalidDataError, av.EOFError, IndexError):
            return

    def _decode(self) -> Iterator[av.AudioFrame]:
        """Frames from the current point on. Like a player, skip the odd packet that is damaged."""
        decode = self._stream.codec_context.decode
        failures = 0
        for packet in self._packets:
            try:
                yield from decode(packet)
            except av.FFmpegError:
                failures += 1
                if failures > _MAX_BAD_PACKETS:
                    raise

    def _next_block(self, count: int) -> Floats:
        """About `count` more samples. Frames are joined first: converting each costs as much as decoding."""
        blocks = []
        joined = av.AudioFifo()
        for frame in self._frames:
            frame.pts = None
            try:
                joined.write(frame)
            except ValueError:  # The rate or the channels changed, as in files joined end to end.
                blocks.append(self._to_mono(joined.read()))
                joined = av.AudioFifo()
                joined.write(frame)
            count -= frame.samples
            if count <= 0:
                break
        last = self._to_mono(joined.read())
        return np.concatenate([*blocks, last]) if blocks else last

    def _to_mono(self, frame: av.AudioFrame | None) -> Floats:
        if frame is None:
            return self._buffer[:0]
        samples = frame.to_ndarray()
        full_scale = 1 if samples.dtype.kind == "f" else 2 ** (8 * samples.itemsize - 1)
        with np.errstate(over="ignore", invalid="ignore"):
            floats = samples.astype(np.float32, copy=False)
            if samples.dtype == np.uint8:
                floats -= 128
            channels = floats if frame.format.is_planar else floats.reshape(frame.samples, -1).T
            mono = _mix(channels)
            mono *= 1 / (len(channels) * full_scale)
        if samples.dtype.kind == "f" and not np.isfinite(mono).all():
            raise AudioError("the audio is damaged: it has samples that are not finite numbers")
        if frame.sample_rate != self.rate:
            mono = soxr.resample(mono, frame.sample_rate, self.rate)
        return mono


def _mix(channels: Floats) -> Floats:
    """Their sum. One that is wired the other way round, and would cancel the first, is subtracted."""
    mono: Floats = channels[0]
    few = channels[:, :: 1 + len(mono) // 1000].astype(float)
    products = few @ few.T
    for index in range(1, len(channels)):
        opposite = products[0, index] < _OPPOSITE * np.sqrt(products[0, 0] * products[index, index])
        mono = mono - channels[index] if opposite else mono + channels[index]
    return mono
