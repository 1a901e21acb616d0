"""The network on CUDA against one CPU core: `python -m benchmarks.devices FOLDER`, a folder of MP3s."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from segue.audio.features import log_mel
from segue.audio.fragments import read_fragments
from segue.audio.model import GenreModel
from segue_training.cache import MAX_FRAGMENTS, Examples
from segue_training.recipes import Run, train_duet


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def training_seconds(fragments, device, effort):
    decibels = torch.from_numpy(np.resize(fragments, (32, MAX_FRAGMENTS, *fragments.shape[1:]))).half()
    examples = Examples(decibels, torch.ones(32, dtype=torch.long), torch.arange(32) % 2).to(device)
    with tempfile.TemporaryDirectory() as folder:
        run = Run(labels=2, seed=0, effort=effort, pretrained=None, checkpoints=Path(folder))
        return seconds(lambda: train_duet(examples, run))


def measure(device, files, fragments, model_path):
    model = GenreModel(model_path, device)
    list(model.analyse_many(files))
    analyses = []
    songs = len(files) / seconds(lambda: analyses.extend(model.analyse_many(files)))
    network = 10 * len(fragments) / seconds(lambda: [model.run(fragments) for _ in range(10)])
    effort = 0.1 if device == "cuda" else 0.002
    training_seconds(fragments, device, 0.0001)
    hourly = 3600 * effort / training_seconds(fragments, device, effort)
    return (songs, network, hourly), analyses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    torch.set_num_threads(1)
    files = sorted(options.folder.rglob("*.mp3"))
    files = files[:: max(1, len(files) // 250)]
    fragments = np.concatenate([log_mel(read_fragments(file).samples) for file in files[:16]])
    (gpu, on_gpu), (cpu, on_cpu) = (
        measure(each, files, fragments, options.model) for each in ("cuda", "cpu")
    )
    print(f"| | one CPU core | {torch.cuda.get_device_name()} | ratio |\n|---|---|---|---|")
    names = ("files a second, with decoding", "fragments a second, network alone", "trainings an hour")
    for name, slow, fast in zip(names, cpu, gpu, strict=True):
        print(f"| {name} | {slow:,.1f} | {fast:,.1f} | {fast / slow:.1f}x |")
    pairs = list(zip(on_gpu, on_cpu, strict=True))
    same = sum(a.genres.argmax() == b.genres.argmax() for a, b in pairs)
    gap = max(np.abs(a.genres - b.genres).max() for a, b in pairs)
    cosine = min(np.corrcoef(a.embedding, b.embedding)[0, 1] for a, b in pairs)
    print(f"\nSame top genre for {same} of {len(pairs)} files. Probabilities differ by at most {gap:.3f}.")
    print(f"Embeddings correlate by at least {cosine:.4f}.")


if __name__ == "__main__":
    main()
