"""The default network: two unlike listeners, trained apart, whose logits are averaged."""

import torch
from torch import Tensor, nn

from segue_training.networks import musicnn, resnet
from segue_training.networks.layers import Scaler

EMBEDDING = 128
_HIDDEN = musicnn.HIDDEN + resnet.HIDDEN


class Duet(nn.Module):
    projection: Tensor

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.musicnn = musicnn.Musicnn(labels)
        self.resnet = resnet.ResNet(labels)
        self.scaler = Scaler(_HIDDEN)
        self.register_buffer("projection", torch.eye(_HIDDEN, EMBEDDING))

    def forward(self, decibels: Tensor) -> tuple[Tensor, Tensor]:
        logits, hidden = self._listen(decibels)
        return logits, self.scaler(hidden) @ self.projection

    def _listen(self, decibels: Tensor) -> tuple[Tensor, Tensor]:
        logits, hidden = zip(self.musicnn(decibels), self.resnet(decibels), strict=True)
        return (logits[0] + logits[1]) / 2, torch.cat(hidden, 1)

    @torch.no_grad()
    def fit_projection(self, decibels: Tensor) -> None:
        """Shrink the two last hidden layers to their main directions.

        Those are then rotated at random, so that all dimensions vary alike. Otherwise whoever standardises
        the embedding would blow the weakest directions up to the size of the strongest.
        """
        hidden = torch.cat([self._listen(batch)[1] for batch in decibels.split(64)])
        self.scaler.fit(hidden)
        _, directions = torch.linalg.eigh(self.scaler(hidden).T.cov().double().cpu())
        noise = torch.randn(EMBEDDING, EMBEDDING, generator=torch.Generator().manual_seed(0))
        self.projection.copy_(directions[:, -EMBEDDING:].float() @ torch.linalg.qr(noise).Q)
