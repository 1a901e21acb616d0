"""More rows than fit in memory, regrouped so that all of a listener's rows come back together."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import polars as pl

PARTS = 64
ROWS_IN_MEMORY = 1_000_000


class ByListener:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: list[pl.DataFrame] = []
        self._files: defaultdict[int, list[Path]] = defaultdict(list)

    def add(self, rows: pl.DataFrame) -> None:
        self._held.append(rows)
        if sum(map(len, self._held)) >= ROWS_IN_MEMORY:
            self._spill()

    def parts(self) -> Iterator[pl.DataFrame]:
        """The same rows give the same parts, in the same order, under one version of Polars."""
        if not self._files:
            yield from [pl.concat(self._held)] if self._held else []
            return
        if self._held:
            self._spill()
        held: list[pl.DataFrame] = []
        for part in sorted(self._files):
            held += (pl.read_ipc(file.read_bytes()) for file in self._files[part])
            # Small parts go together, since whoever takes one has a fixed cost for each.
            if sum(map(len, held)) >= ROWS_IN_MEMORY // 2 or part == max(self._files):
                yield pl.concat(held, rechunk=True)
                held.clear()

    def _spill(self) -> None:
        rows = pl.concat(self._held, rechunk=True).with_columns(part=pl.col("user").hash() % PARTS)
        self._held.clear()
        for (part,), frame in rows.partition_by("part", as_dict=True, include_key=False).items():
            files = self._files[part]
            files.append(self._folder / f"{part}-{len(files)}.arrow")
            frame.write_ipc(files[-1], compression="lz4")
