"""Divide a play log into what the strategies learn from and what they must find.

A log is a frame of `user` and `song` (row numbers), `plays`, `skips` and `at` (Unix seconds, or 0).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from segue.core.errors import Invalid
from segue.engine.inputs import Listens
from segue.engine.log import Log

PAIR = ["user", "song"]


@dataclass(frozen=True)
class Split:
    train: pl.DataFrame
    test: pl.DataFrame
    shape: tuple[int, int]
    """How many listeners and songs there are."""

    @cached_property
    def heard(self) -> sparse.csr_array:
        """Training plays, listeners x songs."""
        return count_plays(self.train, self.shape)

    @cached_property
    def held_out(self) -> sparse.csr_array:
        """Test plays of songs that are new to the listener: the others could not be recommended."""
        return count_plays(self.test.join(self.train.filter(pl.col("plays") > 0), PAIR, "anti"), self.shape)


def engine_log(log: pl.DataFrame, shape: tuple[int, int]) -> Log:
    """Its keys are the frame's `user` numbers."""
    timed = log.filter(pl.col("at") != 0)
    listens = Listens(
        *(column.to_numpy().copy() for column in (timed["song"], timed["at"], timed["plays"] == 0))
    )
    return Log.of(
        count_plays(log, shape),
        timed["user"].to_numpy(),
        listens._replace(songs=listens.songs.astype(np.int32)),
    )


def count_plays(log: pl.DataFrame, shape: tuple[int, int]) -> sparse.csr_array:
    """Total plays, listeners x songs."""
    users, songs, plays = (log.filter(pl.col("plays") > 0)[name].to_numpy() for name in (*PAIR, "plays"))
    return sparse.csr_array((plays, (users, songs)), shape=shape)


def split_at_random(log: pl.DataFrame, shape: tuple[int, int], *, share: float, seed: int) -> Split:
    """Hold out `share` of each listener's songs, with all their plays. Everyone keeps at least one."""
    pairs = log.filter(pl.col("plays") > 0).select(PAIR).unique().sort(PAIR)
    shuffled = pairs[np.random.default_rng(seed).permutation(len(pairs))]
    wanted = pl.min_horizontal((pl.len() * share + 0.5).floor(), pl.len() - 1)
    held = shuffled.filter((pl.int_range(pl.len()) < wanted).over("user"))
    return Split(log.join(held, PAIR, "anti"), log.join(held, PAIR, "semi"), shape)


def split_by_time(log: pl.DataFrame, shape: tuple[int, int], *, share: float) -> Split:
    """Hold out the latest `share` of the timed plays, cut at one moment for everyone."""
    times = log.filter(pl.col("at") != 0)["at"]
    if times.n_unique() < 2:
        raise Invalid("The plays have no times to split by. Add an 'at' column.")
    is_late = (pl.col("at") > times.quantile(1 - share, "lower")) & (pl.col("at") != 0)
    return Split(log.filter(~is_late), log.filter(is_late), shape)
