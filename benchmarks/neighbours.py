"""Do a clip's nearest neighbours share its genre? `python -m benchmarks.neighbours MANIFEST`."""

import argparse
from pathlib import Path

import librosa
import numpy as np

from segue.audio.model import GenreModel
from segue_training.clips import clips_to_score, read_clips

NEIGHBOURS = 10


def mfcc_statistics(path):
    coefficients = librosa.feature.mfcc(y=librosa.load(path)[0], n_mfcc=20)
    series = np.concatenate([coefficients, librosa.feature.delta(coefficients)])
    return np.concatenate([series.mean(axis=1), series.std(axis=1)])


def precision(vectors, clips):
    """By cosine of standardised vectors, among clips by other artists."""
    standard = (vectors - vectors.mean(axis=0)) / vectors.std(axis=0)
    unit = standard / np.linalg.norm(standard, axis=1, keepdims=True)
    artists, labels = np.array([(clip.group, clip.label) for clip in clips]).T
    similarity = np.where(artists[:, None] == artists, -np.inf, unit @ unit.T)
    return (labels[np.argsort(-similarity)[:, :NEIGHBOURS]] == labels[:, None]).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    clips = clips_to_score(read_clips(parser.parse_args().manifest))
    model = GenreModel(device="cpu")
    spaces = {
        "random vectors": np.random.default_rng(0).normal(size=(len(clips), model.info.dims)),
        "means and deviations of 20 MFCCs and their deltas": [mfcc_statistics(clip.path) for clip in clips],
        "Segue's embedding": [model.analyse(clip.path).embedding for clip in clips],
    }
    print(f"| {len(clips)} clips | same-genre precision at {NEIGHBOURS} |\n|---|---|")
    for name, vectors in spaces.items():
        print(f"| {name} | {precision(np.array(vectors), clips):.3f} |")


if __name__ == "__main__":
    main()
