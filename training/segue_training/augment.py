"""Random training fragments, drawn and varied on the device that holds the spectrograms."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from segue.audio.constants import BANDS, FRAGMENT_FRAMES
from segue.audio.features import band_edges
from segue_training.cache import Examples, below_peak

_CENTRES = band_edges()[1:-1]
_TILT_POINTS = 6


@dataclass(frozen=True, kw_only=True)
class Augmentation:
    """Each is the most that a fragment is changed by, either way."""

    stretch: float = 0  # Log of the change in tempo.
    semitones: float = 0
    tilt_db: float = 0  # A smooth random equaliser.
    mix: float = 0  # The share of another clip, in the sound and in the target.


def draw_batch(examples: Examples, size: int, labels: int, change: Augmentation) -> tuple[Tensor, Tensor]:
    """Fragments (size, frames, bands) from anywhere in random clips, and their targets (size, labels)."""
    device = examples.targets.device
    rows = torch.randint(len(examples), (size,)).to(device, non_blocking=True)

    def uniform(*shape: int) -> Tensor:
        return torch.rand(size, *shape).to(device, non_blocking=True)

    frames = examples.decibels.flatten(1, 2)
    pace = torch.exp((2 * uniform(1) - 1) * change.stretch)
    times = uniform(1) * (frames.shape[1] - FRAGMENT_FRAMES * pace)
    times = times + torch.arange(FRAGMENT_FRAMES, device=device) * pace
    decibels = frames[rows[:, None], times.long()].float()
    if change.semitones:
        decibels = _transpose(decibels, (2 * torch.rand(size, 1) - 1) * change.semitones)
    tilt = (2 * uniform(1, _TILT_POINTS) - 1) * change.tilt_db
    decibels = below_peak(decibels + functional.interpolate(tilt, BANDS, mode="linear", align_corners=True))
    targets = functional.one_hot(examples.targets[rows], labels).float()
    if change.mix:
        return _mix(decibels, targets, uniform(1) ** 2 * change.mix)
    return decibels, targets


def _transpose(decibels: Tensor, semitones: Tensor) -> Tensor:
    places = np.interp(_CENTRES * 2 ** (semitones.numpy() / 12), _CENTRES, np.arange(BANDS))
    place = torch.tensor(places).float().to(decibels.device, non_blocking=True)[:, None].expand_as(decibels)
    lower = place.long().clamp(max=BANDS - 2)
    return torch.lerp(decibels.gather(2, lower), decibels.gather(2, lower + 1), place - lower)


def _mix(decibels: Tensor, targets: Tensor, share: Tensor) -> tuple[Tensor, Tensor]:
    """Add powers, as playing two songs at once would. Averaging decibels makes a sound that nothing has."""
    power = 10 ** (decibels / 10)
    power = power / power.mean((1, 2), keepdim=True)
    power_share = share**2 / (share**2 + (1 - share) ** 2)
    mixed = torch.lerp(power, power.roll(1, 0), power_share[:, :, None])
    return below_peak(10 * mixed.log10()), torch.lerp(targets, targets.roll(1, 0), share)
