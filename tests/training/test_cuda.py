"""A training step on a real GPU. See docs/gpu.md."""

import copy

import pytest
import torch
from torch.nn import functional

from segue_training.augment import Augmentation, draw_batch
from segue_training.cache import Examples
from segue_training.networks.cdnn import Cdnn
from segue_training.networks.musicnn import Musicnn
from segue_training.networks.resnet import ResNet

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("kind", [Cdnn, Musicnn, ResNet])
def test_a_step_on_cuda_has_the_loss_and_gradient_of_one_on_the_cpu(kind):
    torch.manual_seed(0)
    decibels = (10 * torch.randn(8, 1, 1, 128) + 5 * torch.randn(8, 10, 130, 128)).half()
    examples = Examples(decibels, torch.full((8,), 10), torch.arange(8) % 3)
    original = kind(3)

    def step(device):
        network = copy.deepcopy(original).to(device).train()
        for layer in network.modules():
            if isinstance(layer, torch.nn.Dropout):  # Each device has its own random numbers.
                layer.eval()
        torch.manual_seed(1)
        change = Augmentation(stretch=0.1, semitones=2, tilt_db=6, mix=0.5)
        batch, targets = draw_batch(examples.to(device), 16, 3, change)
        loss = functional.cross_entropy(network(batch)[0], targets)
        loss.backward()
        return loss.item(), torch.cat([weights.grad.flatten().cpu() for weights in network.parameters()])

    (loss, gradient), (cpu_loss, cpu_gradient) = step("cuda"), step("cpu")
    assert loss == pytest.approx(cpu_loss, rel=0.01)
    assert functional.cosine_similarity(gradient, cpu_gradient, dim=0) > 0.9  # The ResNet trains in bfloat16.
