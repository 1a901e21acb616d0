"""musicnn (Pons and Serra, 2019), cut down to the filters that its published weights really use."""

from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from segue.audio.constants import FRAGMENT_FRAMES
from segue.audio.features import HEARD_BANDS, band_edges
from segue_training.networks.layers import compress, heard_power

HIDDEN = 200
# What it was trained on: 3 s at 16 kHz, in 96 mel bands.
FRAMES, BANDS, TOP_HZ = 187, 96, 8000
RHYTHM_FRAMES = 64

_STRIDE = 2  # On both axes. The original's 1 is four times the work, and no more accurate once fine-tuned.
_NARROW, _WIDE, _RHYTHM, _MIDDLE = 22, 14, 24, 64
_FRONT = _NARROW + _WIDE + _RHYTHM


def _norm(size: int) -> nn.BatchNorm1d:
    return nn.BatchNorm1d(size, eps=1e-3)


def _interpolation(source: np.ndarray, target: np.ndarray) -> Tensor:
    """The (source, target) matrix that interpolates linearly between two sets of points."""
    return torch.tensor(np.array([np.interp(target, source, row) for row in np.eye(len(source))])).float()


class Musicnn(nn.Module):
    to_bands: Tensor
    to_frames: Tensor

    def __init__(self, labels: int) -> None:
        super().__init__()
        centres, own_centres = band_edges()[1 : HEARD_BANDS + 1], band_edges(BANDS, TOP_HZ)[1:-1]
        self.register_buffer("to_bands", _interpolation(centres, own_centres))
        times, own_times = np.linspace(0, 1, FRAGMENT_FRAMES), np.linspace(0, 1, FRAMES)
        self.register_buffer("to_frames", _interpolation(times, own_times).T.contiguous())
        self.norms = nn.ModuleDict(
            {"level": _norm(1), "front": _norm(_FRONT), "pooled": _norm(2 * (_FRONT + 3 * _MIDDLE))}
        )
        self.narrow = nn.Conv2d(1, _NARROW, (7, 38), _STRIDE, padding=(3, 0))
        self.wide = nn.Conv2d(1, _WIDE, (7, 67), _STRIDE, padding=(3, 0))
        self.rhythm = nn.Conv2d(1, _RHYTHM, (1, RHYTHM_FRAMES), _STRIDE, padding=(0, RHYTHM_FRAMES // 2))
        self.middle = nn.ModuleList(
            nn.Sequential(nn.Conv1d(inputs, _MIDDLE, 7, padding=3), nn.ReLU(), _norm(_MIDDLE))
            for inputs in (_FRONT, _MIDDLE, _MIDDLE)
        )
        self.dense = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * (_FRONT + 3 * _MIDDLE), HIDDEN))
        self.head = nn.Sequential(nn.BatchNorm1d(HIDDEN), nn.Dropout(0.2), nn.Linear(HIDDEN, labels))

    def train(self, mode: bool = True) -> Self:
        """Keep the statistics of the songs it was pretrained on: they are far more than ours."""
        super().train(mode)
        self.norms.eval()
        self.middle.eval()
        return self

    def _matches(self, decibels: Tensor) -> Tensor:
        """(fragments, filters, frames): each filter's best match at any pitch."""
        levels = self.to_frames @ compress(heard_power(decibels) @ self.to_bands)
        picture = self.norms["level"](levels.flatten(1)[:, None]).unflatten(2, (FRAMES, BANDS))
        # A filter's long side comes last, which is fastest to run.
        matches = [
            _pool_axis(self.narrow(picture).relu(), 3),
            _pool_axis(self.wide(picture).relu(), 3),
            _pool_axis(self.rhythm(picture.transpose(2, 3)).relu(), 2),
        ]
        return torch.cat(matches, 1)

    @torch.no_grad()
    def balance(self, decibels: Tensor) -> None:
        """Give all filters one range without changing the output. In int8, they share 256 levels."""
        peaks = torch.stack([self._matches(batch).amax((0, 2)) for batch in decibels.split(64)]).amax(0)
        peaks = peaks.clamp(min=1e-2)
        layers = (self.narrow, self.wide, self.rhythm)
        for layer, peak in zip(layers, peaks.split([_NARROW, _WIDE, _RHYTHM]), strict=True):
            layer.get_parameter("weight").div_(peak[:, None, None, None])
            layer.get_parameter("bias").div_(peak)
        self.norms["front"].get_buffer("running_mean").div_(peaks)
        self.norms["front"].get_parameter("weight").mul_(peaks)

    def forward(self, decibels: Tensor) -> tuple[Tensor, Tensor]:
        stages = [self.norms["front"](self._matches(decibels))]
        stages.append(self.middle[0](functional.interpolate(stages[0], scale_factor=_STRIDE)))
        for layer in list(self.middle)[1:]:
            stages.append(stages[-1] + layer(stages[-1]))
        pooled = torch.cat([torch.stack([stage.amax(2), stage.mean(2)], 2) for stage in stages], 1)
        hidden = self.dense(self.norms["pooled"](pooled.flatten(1)))
        return self.head(hidden), hidden


def _pool_axis(maps: Tensor, axis: int) -> Tensor:
    """A maximum, written as pooling so that it stays in int8 once exported."""
    window = [maps.shape[axis] if each == axis else 1 for each in (2, 3)]
    return functional.max_pool2d(maps, window).squeeze(axis)
