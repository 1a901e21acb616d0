"""The CPU's share of an analysis, done here or ahead of a GPU in other processes."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from segue.audio.decoder import Source
from segue.audio.errors import AudioError
from segue.audio.features import Floats, below_peak
from segue.audio.fragments import read_fragments

_MOST_PROCESSES = 8


@dataclass(frozen=True)
class Decoded:
    spectrograms: Floats  # (fragments, frames, bands)
    duration_s: float


def hear(source: Source) -> Decoded | AudioError:
    try:
        fragments = read_fragments(source)
    except AudioError as error:
        return error
    return Decoded(below_peak(fragments.decibels), fragments.duration_s)


class Decoders:
    """Processes that start when first needed and end with this one.

    Threads would be slower than none at all: PyAV lets go of the GIL for every frame, and they fight over it.
    """

    def __init__(self) -> None:
        self._pool = _new_pool()

    def hear_ahead(self, sources: Iterable[Source], *, ahead: int) -> Iterator[Decoded | AudioError]:
        """In order, and never more than `ahead` songs before the consumer."""
        pending: deque[Callable[[], Decoded | AudioError]] = deque()
        try:
            for source in sources:
                if isinstance(source, Path):
                    pending.append(self._pool.submit(hear, source.absolute()).result)
                else:  # An open file cannot be sent to another process.
                    pending.append(partial(hear, source))
                if len(pending) >= ahead:
                    yield pending.popleft()()
            while pending:
                yield pending.popleft()()
        except BrokenProcessPool:
            self._pool = _new_pool()  # So that a killed decoder fails one call, and not all later ones.
            raise


def _new_pool() -> ProcessPoolExecutor:
    context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork.
    return ProcessPoolExecutor(min(_MOST_PROCESSES, os.cpu_count() or 1), context, _follow_parent)


def _follow_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
