"""The network of Chiliguano and Fazekas (ICASSP 2016)."""

from torch import Tensor, nn

from segue.audio.constants import BANDS, FRAGMENT_FRAMES
from segue_training.networks.layers import Scaler

_FILTERS, _SPAN, _POOL, _HIDDEN = 32, 8, 4, 500


class Cdnn(nn.Module):
    """Two convolutions along time alone, then one hidden layer."""

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.scaler = Scaler(BANDS)
        self.body = nn.Sequential()
        frames = FRAGMENT_FRAMES
        for channels in (1, _FILTERS):
            convolution = nn.Conv2d(channels, _FILTERS, (_SPAN, 1))
            self.body.extend([convolution, nn.ReLU(), nn.MaxPool2d((_POOL, 1)), nn.Dropout(0.2)])
            frames = (frames - _SPAN + 1) // _POOL
        self.body.extend([nn.Flatten(), nn.Linear(_FILTERS * frames * BANDS, _HIDDEN), nn.ReLU()])
        self.head = nn.Linear(_HIDDEN, labels)

    def forward(self, decibels: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.body(self.scaler(decibels)[:, None])
        return self.head(hidden), hidden
