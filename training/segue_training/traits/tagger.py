"""musicnn as it was published, with its own front end. It labels the clips that the mood head learns from."""

from pathlib import Path

import numpy as np
import soxr
import torch
from torch import Tensor
from torch.nn import functional

from segue.audio.constants import SAMPLE_RATE
from segue.audio.features import Floats, mel_filters
from segue_training.networks.musicnn import BANDS, FRAMES, TOP_HZ
from segue_training.pretrained import Weights, published_musicnn

# The 50 commonest Last.fm tags of the Million Song Dataset, in the order of musicnn's outputs.
TAGS = (
    "rock", "pop", "alternative", "indie", "electronic", "female vocalists", "dance", "00s",
    "alternative rock", "jazz", "beautiful", "metal", "chillout", "male vocalists", "classic rock", "soul",
    "indie rock", "mellow", "electronica", "80s", "folk", "90s", "chill", "instrumental", "punk", "oldies",
    "blues", "hard rock", "ambient", "acoustic", "experimental", "female vocalist", "guitar", "hip-hop",
    "70s", "party", "country", "easy listening", "sexy", "catchy", "funk", "electro", "heavy metal",
    "progressive rock", "60s", "rnb", "indie pop", "sad", "house", "happy",
)  # fmt: skip

_RATE, _WINDOW, _HOP = 2 * TOP_HZ, 512, 256


class Tagger:
    def __init__(self, pretrained: Path) -> None:
        self._norms, self._convolutions, self._dense = published_musicnn(pretrained)
        self._filters = torch.from_numpy(mel_filters(BANDS, _RATE, _WINDOW).toarray())

    @torch.no_grad()
    def __call__(self, fragments: Floats) -> Floats:
        """(fragments, samples) to logits, (fragments, tags)."""
        samples = torch.from_numpy(np.ascontiguousarray(soxr.resample(fragments.T, SAMPLE_RATE, _RATE).T))
        spectra = torch.stft(samples, _WINDOW, _HOP, window=torch.hann_window(_WINDOW), return_complex=True)
        levels = torch.log10(1 + 10_000 * self._filters @ spectra.abs() ** 2)[:, :, :FRAMES]
        picture = _normalise(levels.transpose(1, 2)[:, None], self._norms[0])
        front = zip(self._convolutions[:5], self._norms[1:6], strict=True)
        stages = [torch.cat([_best_matches(picture, layer, norm) for layer, norm in front], 1)]
        for layer, norm in zip(self._convolutions[5:], self._norms[6:9], strict=True):
            maps = functional.conv1d(stages[-1], layer["weight"].transpose(1, 2), layer["bias"], padding=3)
            stages.append(_normalise(maps.relu(), norm) + (stages[-1] if len(stages) > 1 else 0))
        maps = torch.cat(stages, 1)
        pooled = _normalise(torch.stack([maps.amax(2), maps.mean(2)], 2).flatten(1), self._norms[9])
        hidden = _normalise(functional.linear(pooled, **self._dense[0]).relu(), self._norms[10])
        return functional.linear(hidden, **self._dense[1]).numpy()


def _best_matches(picture: Tensor, layer: Weights, norm: Weights) -> Tensor:
    """(fragments, filters, frames). Nine filters in ten are zero, and give their bias without being run."""
    weight, span = layer["weight"], layer["weight"].shape[1]
    matches = _normalise(layer["bias"].relu().expand(len(picture), -1), norm)[:, :, None].repeat(1, 1, FRAMES)
    if (live := weight.flatten(1).norm(dim=1) > 1e-4).any():
        padded = functional.pad(picture, (0, 0, (span - 1) // 2, span // 2))
        maps = functional.conv2d(padded, weight[live][:, None], layer["bias"][live]).relu()
        matches[:, live] = _normalise(maps, {name: values[live] for name, values in norm.items()}).amax(3)
    return matches


def _normalise(values: Tensor, norm: Weights) -> Tensor:
    statistics = norm["running_mean"], norm["running_var"]
    return functional.batch_norm(values, *statistics, norm["weight"], norm["bias"], eps=1e-3)
