"""Is a song heard alike however it is stored? `python -m benchmarks.robustness DATA [--clips N]`.

DATA is a folder of music, or a manifest, whose test clips are used.
"""

import argparse
import tempfile
from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np
import soxr

from benchmarks import songs
from segue.audio.errors import AudioError
from segue.audio.model import GenreModel
from segue_training.clips import clips_to_score, read_clips

RATE = 44_100


def variations(mono, seed):
    """(name, suffix, samples, rate, kb/s) for each way of storing a song."""
    stereo = songs.widen(mono)
    bright = songs.add_high_band(mono, RATE, level_db=-10, seed=seed)

    def at(rate):
        return soxr.resample(stereo.T, RATE, rate).T

    def after(seconds, samples):
        return np.pad(samples, ((0, 0), (round(seconds * RATE), 0)))

    yield "MP3, 64 kb/s", "mp3", stereo, RATE, 64
    yield "MP3, 128 kb/s", "mp3", stereo, RATE, 128
    yield "MP3, 320 kb/s", "mp3", stereo, RATE, 320
    yield "MP3, 32 kb/s, mono, 22.05 kHz (as in training)", "mp3", at(22_050).mean(axis=0), 22_050, 32
    yield "AAC, 96 kb/s", "m4a", stereo, RATE, 96
    yield "Opus, 64 kb/s", "opus", at(48_000), 48_000, 64
    yield "22.05 kHz", "wav", at(22_050), 22_050, 0
    yield "96 kHz", "wav", at(96_000), 96_000, 0
    yield "mono", "wav", mono, RATE, 0
    yield "20 dB quieter", "wav", stereo / 10, RATE, 0
    yield "4.3 s of leading silence", "wav", after(4.3, stereo), RATE, 0
    yield "noise added from 8 to 18 kHz", "wav", songs.widen(bright), RATE, 0
    yield "all at once: noise, mono, quieter, silence, 64 kb/s", "mp3", after(2, bright[None] / 10), RATE, 64


def playable(files, seconds):
    for file in files:
        try:
            mono = songs.load(file)[: seconds * RATE]
        except AudioError:
            continue
        if len(mono) >= 10 * RATE:
            yield 0.6 * mono / np.abs(mono).max()


def agreement(one, other):
    """Whether the top genre, tempo (within 4%), kind and top mood agree, and how far the energy moves."""
    ours, theirs = one.traits, other.traits
    return (
        one.genres.argmax() == other.genres.argmax(),
        abs((ours.bpm or 0) - (theirs.bpm or 0)) <= 0.04 * (ours.bpm or 0),
        ours.kind == theirs.kind,
        list(ours.moods)[:1] == list(theirs.moods)[:1],
        abs((ours.energy or 0) - (theirs.energy or 0)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--clips", type=int, default=30)
    parser.add_argument("--seconds", type=int, default=30, help="cut each song to this length")
    parser.add_argument("--ways", type=int, help="try only the first few ways of storing a song")
    options = parser.parse_args()
    if options.data.is_dir():
        files = sorted(path for path in options.data.rglob("*") if path.is_file())
    else:
        files = [clip.path for clip in clips_to_score(read_clips(options.data))]
    files = [files[index] for index in np.random.default_rng(0).permutation(len(files))]
    model = GenreModel(device="cpu")
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for seed, mono in zip(range(options.clips), playable(files, options.seconds), strict=False):
            lossless = model.analyse(songs.write(Path(folder, "song.flac"), songs.widen(mono)))
            for name, suffix, samples, rate, kbps in islice(variations(mono, seed), options.ways):
                stored = songs.write(Path(folder, f"song.{suffix}"), samples, rate, kbps=kbps)
                results[name].append(agreement(lossless, model.analyse(stored)))
    print("| against 44.1 kHz stereo FLAC | clips | top genre | tempo | kind | top mood | energy moves by |")
    print("|---" * 7 + "|")
    for name, rows in results.items():
        *same, moved = np.mean(rows, axis=0)
        print(f"| {name} | {len(rows)} | {' | '.join(f'{share:.1%}' for share in same)} | {moved:.3f} |")


if __name__ == "__main__":
    main()
