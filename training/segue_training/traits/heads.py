"""How each head is fitted. Each function returns the head's layers, as (weight, bias) in NumPy."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from segue.audio.constants import FRAGMENT_FRAMES
from segue.audio.features import Floats
from segue.audio.fragments import CLIP_FRAGMENTS
from segue.audio.rhythm import MEASURES, TEMPI, loudness, measure_tempi, onsets
from segue_training.traits.excerpts import Excerpt
from segue_training.traits.moods import mood_logits

Layers = list[tuple[Floats, Floats]]

_DRAWS = 6  # Of fragments, from each recording with a tempo.
_MP3_WEIGHT = 10  # How much more a change under MP3 costs the mood head than an error of the same size.


def fit_tempo(sounds: Sequence[tuple[Floats, float | None]], random: Generator, effort: float) -> Layers:
    """From spectrograms and their tempi, None being no steady beat. One network scores every tempo."""
    examples = [
        (_draw(decibels, random), bpm) for decibels, bpm in sounds for _ in range(_DRAWS if bpm else 1)
    ]
    # Music cut up and shuffled has all of music's sounds, and no beat.
    examples += [(_draw(decibels, random, shuffled=True), None) for decibels, bpm in sounds if bpm]
    measures = torch.from_numpy(np.array([each for each, _ in examples]))
    bpms = torch.tensor([bpm or np.nan for _, bpm in examples]).float()
    closeness = -((torch.log2(torch.tensor(TEMPI).float() / bpms[:, None]) / 0.02) ** 2) / 2
    targets = torch.cat([closeness.softmax(1).nan_to_num(), bpms.isnan()[:, None]], 1)
    network = _perceptron(MEASURES, 64, 64, 1)

    def loss() -> Tensor:
        rows = torch.randint(len(measures), (48,))
        scores = network(measures[rows] + 0.2 * torch.randn(len(rows), 1, MEASURES))[:, :, 0]
        return functional.cross_entropy(functional.pad(scores, (0, 1)), targets[rows])

    return _descend(network, loss, steps=math.ceil(2500 * effort))


def _draw(decibels: Floats, random: Generator, *, shuffled: bool = False) -> Floats:
    """The measures of a few fragments, from anywhere in a recording."""
    frames = (
        decibels[:, :-1].reshape(-1, decibels.shape[2]).astype(np.float32)
    )  # Each ends as the next begins.
    if shuffled:
        cuts = np.cumsum(random.integers(4, 16, len(frames)))
        pieces = np.split(frames, cuts[cuts < len(frames)])
        frames = np.concatenate([pieces[index] for index in random.permutation(len(pieces))])
    count = min(len(decibels), CLIP_FRAGMENTS if random.random() < 0.7 else random.integers(1, 10))
    starts = ((np.arange(count) + random.random()) * len(frames) / count).astype(int) - FRAGMENT_FRAMES // 2
    places = starts.clip(0, max(0, len(frames) - FRAGMENT_FRAMES))[:, None] + np.arange(FRAGMENT_FRAMES)
    return measure_tempi(onsets(loudness(frames[places % len(frames)])))


def fit_speech(speech: Sequence[Excerpt], others: Sequence[Excerpt], effort: float) -> Layers:
    """Each batch is half speech."""
    sides = [
        torch.from_numpy(np.concatenate([np.concatenate(each.speech_measures) for each in side]))
        for side in (others, speech)
    ]
    mean, deviation = torch.cat(sides).mean(0), torch.cat(sides).std(0)
    network, targets = _perceptron(len(mean), 64, 1), torch.arange(2.0).repeat_interleave(128)

    def loss() -> Tensor:
        rows = (torch.cat([side[torch.randint(len(side), (128,))] for side in sides]) - mean) / deviation
        scores = network(rows + 0.5 * torch.randn_like(rows))[:, 0]
        return functional.binary_cross_entropy_with_logits(scores, targets)

    (weight, bias), *rest = _descend(network, loss, steps=math.ceil(2000 * effort))
    weight = weight / deviation.numpy()[:, None]
    return [(weight, bias - mean.numpy() @ weight), *rest]


def fit_moods(music: Sequence[Excerpt]) -> Layers:
    """Ridge regression onto musicnn's words, which also avoids the directions that an MP3 moves."""
    embeddings = np.concatenate([each.embeddings for each in music]).astype(float)
    moved = np.concatenate([each.mp3_embeddings for each in music]) - embeddings
    targets = mood_logits(np.concatenate([each.tags for each in music]))
    centred = embeddings - (mean := embeddings.mean(axis=0))
    spread = centred.T @ centred + _MP3_WEIGHT * moved.T @ moved + 0.01 * len(centred) * np.eye(len(mean))
    weight = np.linalg.solve(spread, centred.T @ targets)
    return [(weight.astype(np.float32), (targets.mean(axis=0) - mean @ weight).astype(np.float32))]


def _perceptron(*sizes: int) -> nn.Sequential:
    layers = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def _descend(network: nn.Sequential, loss: Callable[[], Tensor], *, steps: int) -> Layers:
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=steps)
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        schedule.step()
    linear = (layer for layer in network if isinstance(layer, nn.Linear))
    return [(layer.weight.detach().numpy().T.copy(), layer.bias.detach().numpy()) for layer in linear]
