"""Input stages that the networks share."""

import math

import torch
from torch import Tensor, nn

from segue.audio.features import HEARD_BANDS

_HEADROOM = 10**3.6


def heard_power(decibels: Tensor) -> Tensor:
    """Linear power of the bands under the cutoff."""
    return torch.exp(decibels[:, :, :HEARD_BANDS] * (math.log(10) / 10))


def compress(power: Tensor) -> Tensor:
    """Log power relative to the fragment's mean, which fades out 36 dB under it, where codecs differ most."""
    return torch.log(1 + power * (_HEADROOM / power.mean((1, 2), keepdim=True))) / math.log(10)


class Scaler(nn.Module):
    """Standardises the last axis with the training set's mean and variance."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("deviation", torch.ones(size))

    def fit(self, values: Tensor) -> None:
        rows = values.flatten(0, -2)
        self.mean.copy_(rows.mean(0))
        self.deviation.copy_(rows.std(0).clamp(min=1e-2))

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.deviation
