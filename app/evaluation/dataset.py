"""Read a user's tables into a catalogue and play logs."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from app.audio.errors import AudioError
from app.audio.model import GenreModel
from app.engine.inputs import NONE, Catalogue, Floats, Ints, Vectors
from app.evaluation.splits import EvaluationError
from app.settings import get_settings
from app.tables.batches import Batch, TableError, collect
from app.tables.plays import read_plays
from app.tables.songs import read_songs

Note = Callable[[str], None]

_SHOWN_FAULTS = 3
SKIP_BELOW_MS = 30_000


@dataclass(frozen=True)
class Dataset:
    catalogue: Catalogue
    log: pl.DataFrame
    test: pl.DataFrame | None
    shape: tuple[int, int]
    """How many listeners and songs the files name between them."""


def load_dataset(plays: Path, *, test: Path | None = None, songs: Path | None = None, note: Note) -> Dataset:
    """Listeners and songs are numbered in the order of their ids. `note` hears of whatever was left out."""
    logs = [_read(path, read_plays(path), note) for path in (plays, test) if path]
    table = _read(songs, read_songs(songs), note) if songs else pl.DataFrame(schema={"id": pl.String})
    played = pl.concat(log["song"].unique() for log in logs)
    if songs and not played.is_in(table["id"].implode()).any():
        raise EvaluationError(f"No song in {plays} is in {songs}. Both must use the same song ids.")

    user_ids = pl.concat(log["user"].unique() for log in logs).unique().sort()
    song_ids = pl.concat((played, table["id"])).unique().sort()
    # Where an id repeats, its later rows change only the fields that they fill.
    table = table.group_by("id").agg(pl.all().drop_nulls().last())
    table = song_ids.to_frame("id").join(table, "id", "left", maintain_order="left")
    numbered = [_number(log, user_ids, song_ids) for log in logs]
    catalogue = _catalogue(table, (songs or plays).parent, note)
    return Dataset(catalogue, numbered[0], numbered[1] if test else None, (len(user_ids), len(song_ids)))


def _read(path: Path, reader: Iterable[Batch], note: Note) -> pl.DataFrame:
    try:
        batches = list(reader)
    except TableError as error:
        raise EvaluationError(f"{path}: {error}") from error
    if batches:
        rows, rejected = collect(batches)
        for text in dict.fromkeys(text for batch in batches for text in batch.notes):
            note(f"{path}: {text}")
        faults = [f"line {line}: {detail}" for line, detail in rejected.head(_SHOWN_FAULTS).iter_rows()]
        if faults:
            note(f"{path}: rows left out: {len(rejected):,}. {'; '.join(faults)}")
        if len(rows):
            return rows.drop("line")
    raise EvaluationError(f"{path} has no usable rows.")


def _number(log: pl.DataFrame, user_ids: pl.Series, song_ids: pl.Series) -> pl.DataFrame:
    """A log as `splits` describes it. As in the service, a repeated listen counts once."""
    skipped = (pl.col("ms_played") < SKIP_BELOW_MS).fill_null(False) & pl.col("at").is_not_null()
    numbered = log.select(
        pl.col("user").cast(pl.Enum(user_ids)).to_physical().cast(pl.Int32),
        pl.col("song").cast(pl.Enum(song_ids)).to_physical().cast(pl.Int32),
        plays=pl.when(skipped).then(0).otherwise("plays"),
        skips=skipped.cast(pl.Int32),
        at="at",
    )
    untimed = pl.col("at").is_null()
    listens = numbered.filter(~untimed).unique(["user", "song", "at"], keep="first", maintain_order=True)
    return pl.concat((numbered.filter(untimed), listens)).with_columns(
        pl.col("at").dt.epoch("s").fill_null(0)
    )


def _catalogue(table: pl.DataFrame, folder: Path, note: Note) -> Catalogue:
    def filled(name: str) -> tuple[Ints, pl.Series]:
        column = table.get_column(name, default=pl.Series(dtype=pl.String))
        return column.is_not_null().arg_true().to_numpy().astype(np.int32), column.drop_nulls()

    spaces = {}
    rows, embeddings = filled("embedding")
    if len(rows):
        spaces["imported"] = Vectors(rows, embeddings.explode().to_numpy().reshape(len(rows), -1))
    rows, given = filled("genres")
    genres = _given_genres(rows, given, len(table)) if len(rows) else None
    rows, files = filled("audio")
    if len(rows):
        spaces["audio"], genres = _listen(rows, [folder / file for file in files], len(table), note)
    return Catalogue(np.full(len(table), NONE, np.int32), spaces, genres)


def _given_genres(rows: Ints, cells: pl.Series, songs: int) -> Floats:
    weights = [json.loads(cell) for cell in cells]
    places = {label: place for place, label in enumerate(sorted(set().union(*weights)))}
    genres = np.zeros((songs, len(places)), np.float32)
    for row, own in zip(rows, weights, strict=True):
        shares = np.array(list(own.values())) / max(own.values())
        genres[row, [places[label] for label in own]] = shares / shares.sum()
    return genres


def _listen(rows: Ints, files: list[Path], songs: int, note: Note) -> tuple[Vectors, Floats]:
    """Embeddings and genres from the model that the service would use."""
    settings = get_settings()
    model = GenreModel(settings.model, settings.device)
    embeddings = np.zeros((len(rows), model.info.dims), np.float32)
    genres = np.zeros((songs, len(model.info.labels)), np.float32)
    faults = []
    for place, result in enumerate(model.analyse_many(files)):
        if isinstance(result, AudioError):
            faults.append(f"{files[place]}: {result}")
        else:
            embeddings[place], genres[rows[place]] = result.embedding, result.genres
    if len(faults) == len(files):
        raise EvaluationError(
            f"No audio file could be analysed; paths are relative to the table. {faults[0]}"
        )
    if faults:
        note(f"Audio files left out: {len(faults):,}. {'; '.join(faults[:_SHOWN_FAULTS])}")
    return Vectors(rows, embeddings), genres
