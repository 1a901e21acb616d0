"""Analysis on one core, against librosa and torch: `python -m benchmarks.analysis [FILE...]`.

Each file is cut to 30 s and encoded as 44.1 kHz stereo in each format. Without files, music is generated.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import librosa
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks import songs
from segue.audio.constants import BANDS, FRAGMENT_SAMPLES, HOP, SAMPLE_RATE, WINDOW
from segue.audio.fragments import CLIP_FRAGMENTS
from segue.audio.model import GenreModel
from segue.audio.rhythm import loudness, onsets
from segue.audio.synthetic import synthetic_clip
from segue.audio.traits import energy, shipped_heads, speech_measures
from segue_training.networks.duet import Duet

RATE = 44_100
# VmHWM starts afresh in a new program, where getrusage would inherit this process's peak.
PEAK_MEMORY = """
import pathlib, sys
from segue.audio.model import GenreModel
GenreModel(device="cpu").analyse(pathlib.Path(sys.argv[1]))
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def usual_way(path, network):
    """The same network and heads on the same fragments, and librosa's tempo.

    The network's weights are random, which takes the same time.
    """
    samples, _ = librosa.load(path, sr=SAMPLE_RATE)
    starts = (
        (np.arange(CLIP_FRAGMENTS) + 0.5) * len(samples) / CLIP_FRAGMENTS - FRAGMENT_SAMPLES / 2
    ).astype(int)
    fragments = np.stack([samples[start : start + FRAGMENT_SAMPLES] for start in starts])
    power = librosa.feature.melspectrogram(
        y=fragments, sr=SAMPLE_RATE, n_fft=WINDOW, hop_length=HOP, n_mels=BANDS
    )
    decibels = np.stack([librosa.power_to_db(each, ref=np.max).T for each in power])
    with torch.inference_mode():
        logits, embeddings = network(torch.from_numpy(decibels))
    heads, levels = shipped_heads(), loudness(decibels)
    return (
        logits.mean(0).softmax(0),
        librosa.feature.tempo(y=samples, sr=SAMPLE_RATE),
        energy(levels, onsets(levels)),
        heads.mood_weights(embeddings.numpy().mean(axis=0)),
        heads.speech_chance(speech_measures(levels, embeddings.numpy())),
    )


def milliseconds(paths, *ways):
    """For each way, the mean over files of the best CPU time in five. The ways take turns."""
    times = np.empty((5, len(paths), len(ways)))
    for index in np.ndindex(times.shape):
        start = time.process_time()
        ways[index[2]](paths[index[1]])
        times[index] = time.process_time() - start
    return 1000 * times.min(axis=0).mean(axis=0)


def thirty_seconds(files, folder):
    for style in range(0 if files else 3):
        (folder / f"{style}.wav").write_bytes(synthetic_clip(style, 0, 30))
    for index, file in enumerate(files or sorted(folder.glob("*.wav"))):
        mono = np.resize(songs.load(file), 30 * RATE)
        yield songs.widen(
            0.6 * (mono if files else songs.add_high_band(mono, RATE, level_db=-25, seed=index))
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    files = parser.parse_args().files
    torch.set_num_threads(1)
    model = GenreModel(device="cpu")
    network = Duet(len(model.info.labels)).eval()
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        folder = Path(name)
        clips = list(thirty_seconds(files, folder))
        print("| format | 30 s: librosa and torch | 30 s: Segue | faster by | 4 min: Segue | against 30 s |")
        print("|---|---|---|---|---|---|")
        for suffix in ("mp3", "flac", "ogg", "wav", "m4a"):
            paths = [songs.write(folder / f"clip{i}.{suffix}", clip) for i, clip in enumerate(clips)]
            if suffix == "m4a":  # librosa needs a system FFmpeg for it.
                (ours,) = milliseconds(paths, model.analyse)
                comparison = f"not read | {ours:.1f} ms | "
            else:
                theirs, ours = milliseconds(paths, lambda path: usual_way(path, network), model.analyse)
                comparison = f"{theirs:.1f} ms | {ours:.1f} ms | {theirs / ours:.1f}x"
            track = songs.write(folder / f"track.{suffix}", (clips * 8)[:8])
            (whole,) = milliseconds([track], model.analyse)
            print(f"| {suffix} | {comparison} | {whole:.1f} ms | {whole / ours:.1f}x |", flush=True)
        mix = songs.repeat(folder / "clip0.mp3", folder / "mix.mp3", 240)
        print(f"\nA two-hour MP3 takes {milliseconds([mix], model.analyse)[0]:.1f} ms.")
        if sys.platform == "linux":
            peak_kb = int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, mix]))
            print(f"A process that loads the model and analyses it peaks at {peak_kb / 1024:.0f} MB.")


if __name__ == "__main__":
    main()
