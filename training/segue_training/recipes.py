"""How each network is trained."""

import copy
import math
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from segue_training.augment import Augmentation, draw_batch
from segue_training.cache import MAX_FRAGMENTS, Examples
from segue_training.checkpoints import resumable_steps
from segue_training.networks import musicnn, resnet
from segue_training.networks.cdnn import Cdnn
from segue_training.networks.duet import Duet
from segue_training.pretrained import musicnn_weights, resnet_weights


@dataclass(frozen=True, kw_only=True)
class Run:
    """One training of one network."""

    labels: int
    seed: int
    effort: float  # Scales the number of steps.
    pretrained: Path | None  # The folder of published weights; None starts from random ones.
    checkpoints: Path


@dataclass(frozen=True, kw_only=True)
class _Schedule:
    name: str
    steps: int
    rate: float
    change: Augmentation


# Chosen by five-fold cross-validation, grouped by artist. musicnn has heard real music, and does worse
# for having it distorted; the ResNet has seen only photographs, and needs all the variety it can get.
_MUSICNN = _Schedule(name="musicnn", steps=500, rate=1e-4, change=Augmentation(tilt_db=6))
_RESNET = _Schedule(
    name="resnet", steps=1500, rate=1e-3, change=Augmentation(stretch=0.15, semitones=2, tilt_db=6, mix=0.5)
)
_BATCH = 64
_HEAD_RATE = 2e-3
_IMITATION_WEIGHT = 3


def train_duet(examples: Examples, run: Run) -> Duet:
    torch.manual_seed(run.seed)
    network = Duet(run.labels).to(examples.targets.device)
    teacher = None
    if run.pretrained:
        network.musicnn.load_state_dict(network.musicnn.state_dict() | musicnn_weights(run.pretrained))
        network.resnet.load_imagenet(resnet_weights(run.pretrained))
        teacher = copy.deepcopy(network.musicnn).eval()
    sample = examples.sample(2048)
    network.resnet.fit_scaler(sample)
    _fine_tune(network.musicnn, examples, _MUSICNN, run)
    _fine_tune(network.resnet, examples, _RESNET, run, teacher)
    network.eval().musicnn.balance(sample)
    network.fit_projection(sample)
    return network


def _fine_tune(
    branch: musicnn.Musicnn | resnet.ResNet,
    examples: Examples,
    schedule: _Schedule,
    run: Run,
    teacher: nn.Module | None = None,
) -> None:
    """With a teacher, the branch also learns to predict its hidden layer, which says more than a label."""
    torch.manual_seed(run.seed)
    imitation = nn.Linear(resnet.HIDDEN, musicnn.HIDDEN).to(examples.targets.device)
    body = [weights for name, weights in branch.named_parameters() if not name.startswith("head.")]
    heads = [*branch.head.parameters(), *imitation.parameters()]
    optimiser = torch.optim.AdamW([{"params": body}, {"params": heads}], weight_decay=0.05, fused=True)
    trained = nn.ModuleList([branch, imitation]).train()
    steps = math.ceil(schedule.steps * run.effort)
    size = min(_BATCH, 2 * len(examples))
    path = run.checkpoints / f"{schedule.name}.pt"
    for step in resumable_steps(steps, path, seed=run.seed, network=trained, optimiser=optimiser):
        pace = min(10 * (step + 1) / steps, (1 + math.cos(math.pi * step / steps)) / 2)
        for group, rate in zip(optimiser.param_groups, (schedule.rate, _HEAD_RATE), strict=True):
            group["lr"] = rate * pace
        decibels, targets = draw_batch(examples, size, run.labels, schedule.change)
        logits, hidden = branch(decibels)
        loss = functional.cross_entropy(logits, targets, label_smoothing=0.1)
        if teacher:
            with torch.no_grad():
                taught = functional.batch_norm(teacher(decibels)[1], None, None, training=True)
            loss += _IMITATION_WEIGHT * functional.mse_loss(imitation(hidden), taught)
        _descend(optimiser, loss)


class _EarlyStopping(nn.Module):
    """The study's rule, and the best network so far. A module, so that checkpoints hold it."""

    error: Tensor
    patience: Tensor  # In minibatches.

    def __init__(self, network: Cdnn) -> None:
        super().__init__()
        self.best = copy.deepcopy(network)
        self.register_buffer("error", torch.tensor(math.inf))
        self.register_buffer("patience", torch.tensor(1000))

    def record(self, network: Cdnn, error: float, minibatches: int) -> None:
        if error < 0.995 * self.error:
            self.patience.clamp_(min=2 * minibatches)
        if error < self.error:
            self.error.fill_(error)
            self.best.load_state_dict(network.state_dict())


def train_cdnn(examples: Examples, held_out: Examples, run: Run) -> Cdnn:
    """Plain SGD on batches of 20. An epoch takes one of each clip's fragments."""
    torch.manual_seed(run.seed)
    network = Cdnn(run.labels).to(examples.targets.device)
    network.scaler.fit(examples.sample(2048))
    stopping = _EarlyStopping(network)
    optimiser = torch.optim.SGD(network.parameters(), lr=0.01)
    saved, path = nn.ModuleList([network, stopping]), run.checkpoints / "cdnn.pt"
    epochs, per_epoch = math.ceil(200 * run.effort), math.ceil(len(examples) / 20)
    for epoch in resumable_steps(epochs, path, seed=run.seed, network=saved, optimiser=optimiser):
        if epoch * per_epoch >= stopping.patience:
            continue  # Running out the clock leaves a checkpoint that says the run is complete.
        network.train()
        for rows in torch.randperm(len(examples)).split(20):
            logits, _ = network(examples.at(torch.stack([rows, torch.randint_like(rows, MAX_FRAGMENTS)], 1)))
            targets = examples.targets[rows.to(logits.device, non_blocking=True)]
            _descend(optimiser, functional.cross_entropy(logits, targets))
        wrong = clip_logits(network, held_out).argmax(1) != held_out.targets
        stopping.record(network, wrong.float().mean().item(), (epoch + 1) * per_epoch)
    return stopping.best.eval()


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


@torch.no_grad()
def clip_logits(network: nn.Module, examples: Examples) -> Tensor:
    """(clips, labels): the mean over each clip's fragments."""
    network.eval()
    logits = torch.cat([network(examples.at(places))[0] for places in examples.places().split(_BATCH)])
    return torch.stack([each.mean(0) for each in logits.split(examples.counts.tolist())])
