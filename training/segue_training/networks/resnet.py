"""The first three stages of ResNet-18, reading the spectrogram as a picture."""

import torch
from torch import Tensor, nn

from segue.audio.features import HEARD_BANDS
from segue_training.networks.layers import Scaler, compress, heard_power

HIDDEN = 256


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.extend(
                [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)]
            )

    def forward(self, maps: Tensor) -> Tensor:
        return torch.relu(self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu())) + self.downsample(maps))


class ResNet(nn.Module):
    """Layers are named as in timm's checkpoint."""

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.scaler = Scaler(HEARD_BANDS)
        self.conv1 = nn.Conv2d(1, 64, 7, stride=2, padding=3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.pool = nn.MaxPool2d(3, stride=2, padding=1)
        self.layer1 = nn.Sequential(_Block(64, 64), _Block(64, 64))
        self.layer2 = nn.Sequential(_Block(64, 128), _Block(128, 128))
        self.layer3 = nn.Sequential(_Block(128, HIDDEN), _Block(HIDDEN, HIDDEN))
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(HIDDEN, labels))

    def load_imagenet(self, weights: dict[str, Tensor]) -> None:
        grey = {"conv1.weight": weights["conv1.weight"].sum(1, keepdim=True)}
        self.load_state_dict(
            {name: (weights | grey).get(name, own) for name, own in self.state_dict().items()}
        )

    def fit_scaler(self, decibels: Tensor) -> None:
        self.scaler.fit(compress(heard_power(decibels)))

    def forward(self, decibels: Tensor) -> tuple[Tensor, Tensor]:
        picture = self.scaler(compress(heard_power(decibels))).transpose(1, 2).flip(1)[:, None]
        with torch.autocast("cuda", torch.bfloat16, enabled=self.training and picture.is_cuda):
            maps = self.pool(self.bn1(self.conv1(picture)).relu())
            maps = self.layer3(self.layer2(self.layer1(maps)))
        hidden = maps.float().mean((2, 3))
        return self.head(hidden), hidden
