"""Importing a table of plays.

The file is first read whole and regrouped by listener. A pair that it names twice then has one sum, a file
that is refused changes nothing, and rows reach the database in the order of its keys, many times faster.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from more_itertools import sliced
from sqlalchemy import Connection

from segue.core import storage
from segue.core.values import SKIP_UNDER_MS
from segue.db.integers import announce_growth
from segue.db.tables import plays, songs, users
from segue.formats.tabular.partitions import ByListener
from segue.formats.tabular.plays import read_plays
from segue.jobs.running import Job
from segue.library.listeners.listens import store_listens
from segue.library.listeners.service import ensure_users
from segue.library.songs.service import ensure_songs, find_songs, mark_played
from segue.sources.imports.counts import Pairs, replace_counts
from segue.sources.imports.reports import Report, uploaded

COUNTS_PER_CHUNK = 25_000
LISTENS_PER_CHUNK = 10_000
SONGS_PER_CHUNK = 5000
LARGE_IMPORT = 100_000


def import_plays(job: Job) -> dict[str, Any]:
    # Counts replace each other, so the file that was sent last must be written last.
    job.wait_for_turn()
    report = Report()
    with uploaded(job) as (path, dialect), storage.scratch_folder() as folder:
        regrouped = ByListener(folder)
        for batch in read_plays(path, dialect=dialect):
            report.add_reading(batch)
            # A skip without a time could not be told from its repeat, and adds nothing to a count.
            skip = pl.col("skipped") | (pl.col("ms_played") < SKIP_UNDER_MS)
            untimed_skip = pl.col("at").is_null() & skip.fill_null(False)
            rows = batch.rows.filter(~untimed_skip).drop("line")
            regrouped.add(rows)
            report.imported += len(rows)
            report.skipped += len(batch.rows) - len(rows)
            job.progress(job.done, max(report.imported, job.total or 0))
        writer = _Writer(job)
        for part in regrouped.parts():
            writer.write(part)
    report.tallies = writer.tallies
    return report.result()


class _Writer:
    """`job.done` counts the rows of the file that are written. On resuming, that many are passed over."""

    def __init__(self, job: Job) -> None:
        # Another version of Polars may regroup the rows otherwise. Starting again is harmless.
        if not job.checkpoint or job.checkpoint["polars"] != pl.__version__:
            job.done, job.checkpoint = 0, {"polars": pl.__version__, "tallies": {}}
        self.job, self.source, self.position = job, job.params["source"], 0
        self.tallies: dict[str, int] = {"lowered": 0, "repeats": 0, "songs_created": 0}
        self.tallies |= job.checkpoint["tallies"]
        self.songs = pl.DataFrame(schema={"song": pl.String, "song_key": pl.Int64})
        # By song key, whether this import has marked it.
        self.played = np.zeros(0, bool)

    def write(self, part: pl.DataFrame) -> None:
        if self.position + len(part) <= self.job.done:
            self.position += len(part)
            return
        # Listeners get their keys in the order in which the file names them.
        part = self._with_song_keys(part).with_row_index("order")
        part = part.with_columns(pl.col("order").min().over("user"))
        timed = pl.col("at").is_not_null()
        pairs = part.filter(~timed).group_by("order", "song_key")
        counts = pairs.agg(pl.col("user").first(), pl.col("plays").sum(), rows=pl.len())
        self._in_chunks(counts.sort("order", "song_key"), COUNTS_PER_CHUNK, self._write_counts)
        listens = part.filter(timed).sort("order", "song", "at", maintain_order=True).with_columns(rows=1)
        self._in_chunks(listens, LISTENS_PER_CHUNK, self._write_listens)

    def _with_song_keys(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.join(self.songs, on="song", how="left", maintain_order="left")
        unknown = rows["song_key"].is_null().arg_true()
        new = rows["song"].gather(unknown).unique(maintain_order=True).to_list()
        if not new:
            return rows
        keys: dict[str, int] = {}
        for ids in sliced(new, SONGS_PER_CHUNK):
            with self.job.chunk() as db:
                keys |= find_songs(db, ids)
                if unknown_ids := [song for song in ids if song not in keys]:
                    keys |= ensure_songs(db, unknown_ids)
                    self.tallies["songs_created"] += len(unknown_ids)
                    self._checkpoint()
        found = pl.DataFrame({"song": list(keys), "song_key": list(keys.values())})
        self.songs = pl.concat([self.songs, found])
        self.played = np.pad(self.played, (0, max(0, max(keys.values()) + 1 - len(self.played))))
        made = rows["song"].gather(unknown).replace_strict(found["song"], found["song_key"])
        return rows.with_columns(song_key=rows["song_key"].scatter(unknown, made))

    def _in_chunks(
        self, rows: pl.DataFrame, size: int, write: Callable[[Connection, pl.DataFrame], None]
    ) -> None:
        start, self.position = self.position, self.position + int(rows["rows"].sum())
        unwritten = rows.filter(start + pl.col("rows").cast(pl.Int64).cum_sum() > self.job.done)
        for chunk in unwritten.iter_slices(size):
            with self.job.chunk() as db:
                write(db, chunk)
                done = self.job.done + int(chunk["rows"].sum())
                if self.job.done < LARGE_IMPORT <= done:
                    for table in (plays, songs, users):
                        announce_growth(db, table)
                self.job.done = done
                self._checkpoint()

    def _checkpoint(self) -> None:
        self.job.checkpoint = {"polars": pl.__version__, "done": self.job.done, "tallies": dict(self.tallies)}

    def _write_counts(self, db: Connection, chunk: pl.DataFrame) -> None:
        song_keys, counts = chunk["song_key"].to_numpy(), chunk["plays"].to_numpy()
        _, starts, sizes = np.unique(chunk["order"].to_numpy(), return_index=True, return_counts=True)
        names = chunk["user"].gather(starts).to_list()
        keys = ensure_users(db, names)
        user_keys = np.repeat([keys[name] for name in names], sizes)
        by_key = np.argsort(user_keys, kind="stable")
        pairs = Pairs(user_keys[by_key], song_keys[by_key])
        self.tallies["lowered"] += replace_counts(db, pairs, counts[by_key], self.source)
        first_plays = np.unique(song_keys[(counts > 0) & ~self.played[song_keys]])
        mark_played(db, first_plays.tolist())
        self.played[first_plays] = True

    def _write_listens(self, db: Connection, chunk: pl.DataFrame) -> None:
        keys = ensure_users(db, chunk["user"].unique(maintain_order=True).to_list())
        listens = chunk.select(
            "song_key",
            "ms_played",
            "skipped",
            user_key=pl.col("user").replace_strict(keys),
            at=pl.col("at").dt.epoch("us") / 1e6,
        )
        columns = listens.to_dict(as_series=False) | {"source": [self.source or "import"] * len(chunk)}
        self.tallies["repeats"] += len(chunk) - store_listens(db, columns)
