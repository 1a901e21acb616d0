"""From a catalogue and its plays to a snapshot."""

import numpy as np
from threadpoolctl import threadpool_limits

from segue.engine.inputs import NONE, Catalogue, Mask
from segue.engine.learning import learn_blends
from segue.engine.log import Log
from segue.engine.recordings import SongFacts
from segue.engine.settings import SETTINGS
from segue.engine.signals.base import Signals, Training
from segue.engine.signals.members import Membership
from segue.engine.signals.recipes import SIGNALS
from segue.engine.signals.sound import Sound
from segue.engine.snapshot import Snapshot
from segue.engine.stopwatch import Stopwatch
from segue.engine.study import GenreIndex

STEPS = len(SIGNALS) + 2


def build(catalogue: Catalogue, log: Log, *, seed: int = 0, stopwatch: Stopwatch | None = None) -> Snapshot:
    """Learn everything that ranking needs."""
    stopwatch = stopwatch or Stopwatch()
    # Sums round differently with the number of threads, and the same data must give the same lists.
    with threadpool_limits(1):
        builder = Builder(catalogue, log, np.random.default_rng(seed), stopwatch)
        with stopwatch("blends"):
            blends, quality = learn_blends(builder.log, builder.described, builder.snapshot_of, builder.rng)
        snapshot = builder.snapshot_of(builder.log, stopwatch)
    snapshot.blends, snapshot.quality = blends, quality
    return snapshot


class Builder:
    """Describes a catalogue once, then makes a snapshot with the starting blends from any of its plays."""

    def __init__(
        self, catalogue: Catalogue, log: Log, rng: np.random.Generator, stopwatch: Stopwatch
    ) -> None:
        self.rng, self._signals = rng, Signals(SIGNALS)
        ids = (
            np.zeros(catalogue.size, np.int64)
            if catalogue.recordings is None
            else catalogue.recordings.copy()
        )
        self._signals.songs = SongFacts.of(ids, _audience(log))
        self.log = log.pooled(self._signals.songs.recordings)
        for signal in self._signals.values():
            with stopwatch(signal.name):
                signal.describe(catalogue)
        with stopwatch("genres"):
            blank = np.zeros((catalogue.size, 0), np.float32)
            self._genres = GenreIndex.of(blank if catalogue.genres is None else catalogue.genres)

    @property
    def described(self) -> Mask:
        """The songs that could be found with no plays."""
        groups = (signal for signal in self._signals.values() if isinstance(signal, Membership))
        return np.asarray(
            np.any([self._signals.of(Sound).known, *(each.of_song[:, 0] != NONE for each in groups)], axis=0)
        )

    def snapshot_of(self, log: Log, stopwatch: Stopwatch | None = None) -> Snapshot:
        stopwatch = stopwatch or Stopwatch()
        signals = self._signals.fork()
        signals.songs = self._signals.songs.with_audience(_audience(log))
        training = Training(log, signals.songs, self.rng)
        for signal in signals.values():
            with stopwatch(signal.name):
                signal.learn(training)
        return Snapshot(signals, self._genres, len(log.keys) < SETTINGS.learning.crowd)


def _audience(log: Log) -> np.ndarray:
    return np.bincount(log.plays.indices, minlength=log.plays.shape[1]).astype(np.float32)
