"""Spectrograms of clips, computed once with the serving front end and kept in HDF5."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import torch
from filelock import FileLock
from torch import Tensor

from segue.audio.constants import BANDS, FRAGMENT_FRAMES, FRONT_END, RANGE_DB
from segue.audio.errors import AudioError
from segue.audio.fragments import read_fragments
from segue.core.errors import Invalid
from segue_training.clips import Clip

log = logging.getLogger(__name__)

MAX_FRAGMENTS = 10  # All of a 30 s clip.


@dataclass(frozen=True)
class Examples:
    decibels: Tensor  # (clips, MAX_FRAGMENTS, frames, bands), float16; a short clip's fragments repeat
    counts: Tensor  # (clips,) how many of the fragments are distinct
    targets: Tensor  # (clips,) index of the label

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: Tensor) -> "Examples":
        return Examples(self.decibels[rows], self.counts[rows], self.targets[rows])

    def only_fragment(self, index: int) -> "Examples":
        decibels = self.decibels[:, index : index + 1].expand_as(self.decibels)
        return Examples(decibels, torch.ones_like(self.counts), self.targets)

    def to(self, device: torch.device) -> "Examples":
        return Examples(self.decibels.to(device), self.counts.to(device), self.targets.to(device))

    def places(self) -> Tensor:
        """The (clip, fragment) of every distinct fragment."""
        return (torch.arange(MAX_FRAGMENTS) < self.counts.cpu()[:, None]).nonzero()

    def at(self, places: Tensor) -> Tensor:
        """Fragments as the network takes them."""
        rows, fragments = places.to(self.decibels.device, non_blocking=True).T
        return below_peak(self.decibels[rows, fragments].float())

    def sample(self, most: int) -> Tensor:
        """Up to `most` distinct fragments, the same at each call, to take statistics from."""
        places = self.places()
        return self.at(places[torch.randperm(len(places), generator=torch.Generator().manual_seed(0))[:most]])


def below_peak(decibels: Tensor) -> Tensor:
    """The last step of `log_mel`, for tensors: (fragments, frames, bands) relative to each one's peak."""
    return (decibels - decibels.amax((1, 2), keepdim=True)).clamp(min=-RANGE_DB)


def load_examples(clips: Sequence[Clip], cache: Path) -> tuple[list[Clip], list[str], Examples]:
    """The clips that can be decoded, their labels and their spectrograms. Others are logged and left out."""
    kept: list[Clip] = []
    counts = []
    decibels = np.empty((len(clips), MAX_FRAGMENTS, FRAGMENT_FRAMES, BANDS), np.float16)
    with FileLock(f"{cache}.lock"), _open(cache) as file:
        group = file.require_group(json.dumps(FRONT_END | {"fragments": MAX_FRAGMENTS}))
        for clip in clips:
            if clip.digest not in group:
                try:
                    read = read_fragments(clip.path, limit=MAX_FRAGMENTS)
                except AudioError as error:
                    log.warning("Leaving out %s: %s", clip.path, error)
                    continue
                group[clip.digest] = read.decibels.astype(np.float16)
                file.flush()
            fragments = group[clip.digest][()]
            decibels[len(kept)] = np.resize(fragments, decibels.shape[1:])
            counts.append(len(fragments))
            kept.append(clip)
    labels = sorted({clip.label for clip in kept})
    if len(labels) < 2:
        raise Invalid(f"training needs playable clips of two labels or more, and found {len(labels)}")
    targets = torch.tensor([labels.index(clip.label) for clip in kept])
    return kept, labels, Examples(torch.from_numpy(decibels[: len(kept)]), torch.tensor(counts), targets)


def _open(cache: Path) -> h5py.File:
    try:
        return h5py.File(cache, "a")
    except OSError as error:
        raise Invalid(f"the cache {cache} cannot be opened, and is safe to delete: {error}") from error
