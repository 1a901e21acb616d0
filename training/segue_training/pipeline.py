"""From labelled clips to a calibrated model file."""

import hashlib
import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from segue.core.errors import Invalid
from segue_training.cache import Examples, load_examples
from segue_training.checkpoints import save
from segue_training.clips import Clip, assign_folds
from segue_training.export import export
from segue_training.metrics import best_sharpness
from segue_training.networks.cdnn import Cdnn
from segue_training.networks.duet import Duet
from segue_training.recipes import Run, clip_logits, train_cdnn, train_duet

log = logging.getLogger(__name__)

_DEFAULT_FOLDS = 5
_TRAINED = "trained.pt"


@dataclass(frozen=True, kw_only=True)
class Options:
    network: str = "duet"
    folds: int | None = None
    fragment: int | None = None  # Use only this fragment of each clip, as the study did.
    seed: int = 0
    effort: float = 1.0
    from_scratch: bool = False


def train(clips: Sequence[Clip], out: Path, *, work: Path, options: Options, device: str, int8: bool) -> None:
    """Train on the `train` and `valid` clips. The others are never opened."""
    if options.folds and options.network == "cdnn":
        raise Invalid("cdnn needs held-out clips to know when to stop, so it takes no --folds")
    check_writable(out)
    chosen = _choose_device(device)
    work.mkdir(parents=True, exist_ok=True)
    usable = [clip for clip in clips if clip.split in ("train", "valid")]
    kept, labels, examples = load_examples(usable, work / "spectrograms.h5")
    if options.fragment is not None:
        examples = examples.only_fragment(options.fragment)
    log.info("Training %s on %s: %d clips, %d labels", options.network, chosen, len(kept), len(labels))
    trainer = _Trainer(kept, examples.to(chosen), len(labels), options, work)
    network, logits, targets = trainer.cross_validate(options.folds) if options.folds else trainer.validate()
    sharpness = best_sharpness(logits.numpy(), targets.numpy())
    accuracy = (logits.argmax(1) == targets).float().mean().item()
    log.info("Held out: %.1f%% of %d clips; logits scaled by %.2f", 100 * accuracy, len(targets), sharpness)
    sample = examples.sample(256)
    trained = {"name": options.network, "labels": labels, "sharpness": sharpness, "sample": sample}
    save(trained | {"weights": network.state_dict()}, work / _TRAINED)
    export(network, out, name=options.network, labels=labels, sharpness=sharpness, sample=sample, int8=int8)


def export_trained(work: Path, out: Path, *, int8: bool) -> None:
    check_writable(out)
    if not (work / _TRAINED).exists():
        raise Invalid(f"{work} has no finished network: run `segue-train fit` first, or name its --work")
    trained = torch.load(work / _TRAINED, map_location="cpu")
    network = {"duet": Duet, "cdnn": Cdnn}[trained["name"]](len(trained["labels"]))
    network.load_state_dict(trained.pop("weights"))
    export(network, out, int8=int8, **trained)


def check_writable(out: Path) -> None:
    if not out.parent.is_dir() or out.is_dir():
        raise Invalid(f"cannot write {out}: name a file in a folder that exists")


def _choose_device(device: str) -> torch.device:
    if device == "cuda" and not torch.cuda.is_available():
        raise Invalid("torch finds no CUDA device; scripts/use-gpu installs its CUDA build")
    return torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")


class _Trainer:
    """Both ways to train return the network, then the logits and targets of clips that were held out."""

    def __init__(
        self, clips: list[Clip], examples: Examples, labels: int, options: Options, work: Path
    ) -> None:
        self.clips, self.examples, self.labels = clips, examples, labels
        self.options, self.work = options, work
        # Other clips or options get another folder, so a run never resumes from a stranger's checkpoint.
        listing = [(clip.digest, clip.label, clip.artist, clip.split) for clip in clips]
        self.folder = work / "runs" / hashlib.sha256(repr((options, listing)).encode()).hexdigest()[:12]

    def validate(self) -> tuple[nn.Module, Tensor, Tensor]:
        held = torch.tensor([clip.split == "valid" for clip in self.clips])
        if not held.any():
            held = self._folds(_DEFAULT_FOLDS) == _DEFAULT_FOLDS - 1
        network = self._fit(held, "final")
        held_out = self.examples.take(held)
        return network, clip_logits(network, held_out).cpu(), held_out.targets.cpu()

    def cross_validate(self, count: int) -> tuple[nn.Module, Tensor, Tensor]:
        folds = self._folds(count)
        logits = torch.empty(len(folds), self.labels)
        for fold in range(count):
            log.info("Fold %d of %d", fold + 1, count)
            name, held = f"fold-{fold}", folds == fold
            result = self.folder / f"{name}.pt"
            if not result.exists():
                save(clip_logits(self._fit(held, name), self.examples.take(held)).cpu(), result)
                shutil.rmtree(self.folder / name)
            logits[held] = torch.load(result)
        return self._fit(torch.zeros_like(held), "final"), logits, self.examples.targets.cpu()

    def _folds(self, count: int) -> Tensor:
        folds = assign_folds(self.clips, count, self.options.seed)
        if len(set(folds)) < count:
            raise Invalid(f"too few clips to hold some out: it takes {count} by different artists")
        return torch.tensor(folds)

    def _fit(self, held: Tensor, name: str) -> nn.Module:
        examples = self.examples.take(~held)
        if len(examples.targets.unique()) < 2:
            raise Invalid("the clips left to train on need at least two labels; add clips or artists")
        run = Run(
            labels=self.labels,
            seed=self.options.seed,
            effort=self.options.effort,
            pretrained=None if self.options.from_scratch else self.work / "pretrained",
            checkpoints=self.folder / name,
        )
        run.checkpoints.mkdir(parents=True, exist_ok=True)
        if self.options.network == "cdnn":
            return train_cdnn(examples, self.examples.take(held), run)
        return train_duet(examples, run)
