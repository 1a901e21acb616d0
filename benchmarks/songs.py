"""Audio files for the audio benchmarks and tests, in any format that people keep."""

from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np
import soxr
from scipy import signal

from segue.audio.decoder import open_audio

_CODECS = {".mp3": "libmp3lame", ".flac": "flac", ".opus": "libopus", ".m4a": "aac",
           ".aac": "aac", ".wav": "pcm_s16le", ".aiff": "pcm_s16be", ".au": "pcm_s16be"}  # fmt: skip


def load(path: Path, rate: int = 44_100) -> np.ndarray:
    """A whole file, in mono."""
    with open_audio(path) as audio:
        return soxr.resample(audio.read(0, round(audio.duration_s * audio.rate)), audio.rate, rate)


def widen(mono: np.ndarray) -> np.ndarray:
    """(2, samples) whose channels differ, and whose mean is `mono`."""
    side = 0.3 * np.roll(mono, 301)
    return np.stack([mono + side, mono - side])


def add_high_band(mono: np.ndarray, rate: int, *, level_db: float, seed: int) -> np.ndarray:
    """Noise from 8 to 18 kHz that follows the music's envelope, `level_db` against the music."""
    starts = np.arange(0, len(mono), rate // 50)
    envelope = np.interp(np.arange(len(mono)), starts, np.add.reduceat(np.abs(mono), starts))
    band = signal.butter(12, [8000, 18_000], "bandpass", fs=rate, output="sos")
    noise = signal.sosfilt(band, envelope * np.random.default_rng(seed).normal(size=len(mono)))
    return (mono + noise * mono.std() / noise.std() * 10 ** (level_db / 20)).astype(np.float32)


def write(path, blocks: np.ndarray | Iterable[np.ndarray], rate=44_100, *, kbps=192, codec=None, tags=None):
    """Encode (channels, samples), or a series of such blocks, in the format of `path`'s suffix."""
    blocks = [np.atleast_2d(blocks)] if isinstance(blocks, np.ndarray) else list(blocks)
    if path.suffix == ".ogg":  # PyAV's wheels have no libvorbis.
        return _write_vorbis(path, blocks, rate, tags or {})
    layout = f"{len(blocks[0])}c"
    with av.open(str(path), "w") as file:
        file.metadata.update(tags or {})
        # At a high constant bit rate, the LAME in PyAV's wheels fails on the last frames.
        options = {"abr": "1"} if path.suffix == ".mp3" and kbps >= 128 else {}
        stream = file.add_stream(codec or _CODECS[path.suffix], rate, layout=layout, options=options)
        stream.codec_context.bit_rate = kbps * 1000
        for block in blocks:
            packed = np.ascontiguousarray(block.T, np.float32).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(packed, format="flt", layout=layout)
            frame.sample_rate = rate
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def _write_vorbis(path, blocks, rate, tags):
    import soundfile

    with soundfile.SoundFile(path, "w", rate, len(blocks[0])) as file:
        for name, text in tags.items():
            setattr(file, name, text)
        for block in blocks:
            for start in range(0, block.shape[1], rate):  # One long write overflows libsndfile's stack.
                file.write(block[:, start : start + rate].T)
    return path


def repeat(source: Path, path: Path, times: int) -> Path:
    """A long file from a short one, by copying its packets: encoding hours would take minutes."""
    with av.open(str(source)) as short, av.open(str(path), "w") as long:
        stream = long.add_stream_from_template(short.streams.audio[0])
        packets = [(bytes(p), p.duration, p.time_base) for p in short.demux(audio=0) if p.size]
        position = 0
        for data, duration, time_base in packets * times:
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.duration = stream, time_base, duration
            packet.pts = packet.dts = position
            position += duration
            long.mux(packet)
    return path
