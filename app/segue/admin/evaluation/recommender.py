"""`segue.Recommender`: the engine that serves, for a notebook or a script."""

import os
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from segue.admin.evaluation.dataset import Dataset, load_dataset
from segue.admin.evaluation.splits import engine_log
from segue.core.errors import Invalid
from segue.engine import ranking
from segue.engine.build import build
from segue.engine.inputs import NO_HISTORY, NONE, By, Heard, History, Ints, Query
from segue.engine.reasons import REASONS

Table = Any  # a path, or a Polars or pandas data frame
Id = str | int


class Recommender:
    """Make one with `fit`. Each list is a Polars data frame of `id`, `artist`, `title`, `score` and
    `reason`, with the song that the reason names in `because`."""

    def __init__(self, data: Dataset, seed: int) -> None:
        self._songs, self._log = data.songs, engine_log(data.log, data.shape)
        self._snapshot = build(data.catalogue, self._log, seed=seed)
        self._user_rows = {user: row for row, user in enumerate(data.users)}
        self._song_rows = {song: row for row, song in enumerate(data.songs["id"])}

    @classmethod
    def fit(cls, plays: Table, songs: Table | None = None, *, seed: int = 0) -> Self:
        """Learn from tables with the columns that `segue import` reads. Rows left out cause a warning."""
        with tempfile.TemporaryDirectory() as folder:
            plays = _as_file(plays, Path(folder, "plays.parquet"))
            songs = None if songs is None else _as_file(songs, Path(folder, "songs.parquet"))
            try:
                data = load_dataset(plays, songs=songs, note=lambda text: warnings.warn(text, stacklevel=2))
            except Invalid as error:
                raise ValueError(str(error).replace(folder + os.sep, "")) from None
        return cls(data, seed)

    def recommend(
        self, user: Id, n: int = 20, *, heard: Heard = "no", max_per_artist: int = 3
    ) -> pl.DataFrame:
        """Songs for a listener. An unknown one gets popular songs."""
        query = _query(n, max_per_artist, heard=_one_of(heard, "heard", "no", "any", "only"))
        return self._frame(ranking.recommend(self._snapshot, self._history(user), query))

    def similar(self, song: Id, n: int = 20, *, by: By = "both", max_per_artist: int = 3) -> pl.DataFrame:
        by = _one_of(by, "by", "both", "sound", "listeners")
        query = _query(n, max_per_artist, seeds=self._rows([song]))
        return self._frame(ranking.similar(self._snapshot, by, NO_HISTORY, query))

    def next(
        self, songs: Iterable[Id], n: int = 20, *, repeats: bool = False, max_per_artist: int = 3
    ) -> pl.DataFrame:
        """What should follow these songs, which are in the order played."""
        session = self._rows([songs] if isinstance(songs, str) else songs)
        query = _query(n, max_per_artist, session=session, repeats=repeats)
        return self._frame(ranking.recommend(self._snapshot, NO_HISTORY, query))

    def _history(self, user: Id) -> History:
        return self._log.history_of(self._user_rows.get(str(user), NONE))

    def _rows(self, songs: Iterable[Id]) -> Ints:
        try:
            return np.array([self._song_rows[str(song)] for song in songs], np.int32)
        except KeyError as error:
            raise KeyError(f"There is no song {error}.") from None

    def _frame(self, page: ranking.Ranking) -> pl.DataFrame:
        because = [None if row == NONE else self._songs["id"][row] for row in page.because.tolist()]
        return self._songs[page.songs].with_columns(
            score=pl.Series(page.scores, dtype=pl.Float64),
            reason=pl.Series([REASONS[code] for code in page.reasons], dtype=pl.String),
            because=pl.Series(because, dtype=pl.String),
        )


def _as_file(table: Table, path: Path) -> Path:
    if isinstance(table, str | os.PathLike):
        return Path(table)
    if not isinstance(table, pl.DataFrame):
        # Through lists, since Polars needs pyarrow to take pandas' own columns.
        columns = table.astype(object).where(table.notna(), None).to_dict("list")
        table = pl.DataFrame({str(name): values for name, values in columns.items()}, strict=False)
    table.write_parquet(path)
    return path


def _query(n: int, max_per_artist: int, **options: Any) -> Query:
    if n < 1 or max_per_artist < 0:
        raise ValueError("n must be at least 1, and max_per_artist at least 0.")
    return Query(n=n, max_per_artist=int(max_per_artist), **options)


def _one_of(value: Any, name: str, *choices: str) -> Any:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value
