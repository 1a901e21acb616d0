"""Lists from another recommender, to be scored beside Segue's."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from segue.admin.evaluation.dataset import Dataset, Note, read_table
from segue.core.errors import Invalid
from segue.engine.inputs import NONE, Ints
from segue.formats.tabular import plays
from segue.formats.tabular.batches import Batch
from segue.formats.tabular.cells import DETECT, Cells, read_id
from segue.formats.tabular.columns import read_columns
from segue.formats.tabular.headers import Layout

_ORDERS = {"rank": "rank position place", "score": "score prediction"}
_LAYOUT = Layout({name: plays.SPELLINGS[name] for name in ("user", "song")} | _ORDERS, ("user", "song"))


def read_lists(path: Path, data: Dataset, note: Note) -> dict[int, Ints]:
    """Each listener's songs by rising `rank`, else by falling `score`, else in the file's order."""
    table = read_table(path, _batches(path), note)
    if order := next((name for name in _ORDERS if name in table), None):
        table = table.sort(order, descending=order == "score", maintain_order=True)
    numbered = table.unique(["user", "song"], keep="first", maintain_order=True).select(
        pl.col(name).cast(pl.Enum(ids), strict=False).to_physical().cast(pl.Int32)
        for name, ids in (("user", data.users), ("song", data.songs["id"]))
    )
    if not len(numbered.drop_nulls()):
        raise Invalid(f"No row of {path} names both a listener and a song of the plays. Use the same ids.")
    lists = numbered.drop_nulls("user").fill_null(NONE).group_by("user").agg("song")
    return {user: np.array(songs, np.int32) for user, songs in lists.iter_rows()}


def _batches(path: Path) -> Iterator[Batch]:
    for block in read_columns(path, _LAYOUT, DETECT.encoding):
        cells = Cells(block)
        read_id(cells, "user")
        read_id(cells, "song")
        orders = [name for name in _ORDERS if name in cells][:1]
        for name in orders:
            cells.put(name, numbers := cells.text(name).cast(pl.Float64, strict=False).fill_nan(None))
            cells.reject(name, numbers.is_null(), "is not a number")
        yield cells.batch("user", "song", *orders)
