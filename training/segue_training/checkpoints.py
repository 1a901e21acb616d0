"""Make a training loop resumable."""

import logging
import os
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import nn

log = logging.getLogger(__name__)

SAVE_EVERY_S = 30.0


def save(state: object, path: Path) -> None:
    """A kill while writing leaves the previous file whole."""
    partial = path.with_suffix(f".{os.getpid()}.partial")
    torch.save(state, partial)
    partial.replace(path)


def resumable_steps(
    total: int, path: Path, *, seed: int, network: nn.Module, optimiser: torch.optim.Optimizer
) -> Iterator[int]:
    """The steps still to do, after restoring whatever `path` holds.

    Each step seeds itself, so a resumed run draws the same numbers as one that never stopped.
    """
    first = 0
    if path.exists():
        state: dict[str, Any] = torch.load(path, map_location="cpu")
        first = state["done"]
        network.load_state_dict(state["network"])
        if first < total:
            optimiser.load_state_dict(state["optimiser"])
        log.info("%s: resuming after step %d of %d", path.stem, first, total)
    saved_at = time.monotonic()
    for step in range(first, total):
        torch.manual_seed(zlib.crc32(f"{seed} {step}".encode()))
        yield step
        done = step + 1
        if done == total or time.monotonic() - saved_at >= SAVE_EVERY_S:
            moments = optimiser.state_dict() if done < total else None
            save({"done": done, "network": network.state_dict(), "optimiser": moments}, path)
            saved_at = time.monotonic()
            log.info("%s: step %d of %d", path.stem, done, total)
