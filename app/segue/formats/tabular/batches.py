"""What the readers hand out."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from segue.core.errors import Invalid


class TableError(Invalid):
    """The file as a whole cannot be read."""


class Unrecognised(TableError):
    """The file holds something other than what was asked for."""


@dataclass(frozen=True)
class Batch:
    rows: pl.DataFrame
    """The valid rows, each with its `line`."""
    rejected: pl.DataFrame
    """The `line` and `detail` of every other row."""
    notes: tuple[str, ...] = ()
    """What the reader assumed or left out, for the user to check."""
    ids: pl.Series | None = None
    """In a song table, the id of every row that has one, valid or not."""


def collect(batches: Iterable[Batch]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """All the valid rows and all the rejections of a file that fits in memory."""
    read = list(batches)
    rows = pl.concat((batch.rows for batch in read), how="diagonal")
    return rows, pl.concat(batch.rejected for batch in read)
