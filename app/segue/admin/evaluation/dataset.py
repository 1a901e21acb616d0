"""Read a user's tables into a catalogue and play logs."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from segue.audio.errors import AudioError
from segue.audio.model import GenreModel, read_model_info
from segue.core.errors import Invalid
from segue.core.settings import get_settings
from segue.core.song_fields import SONG_FIELDS
from segue.core.values import SKIP_UNDER_MS
from segue.engine.inputs import Catalogue, Floats, Ints, Links, Vectors
from segue.formats.tabular.batches import Batch, TableError, collect
from segue.formats.tabular.plays import read_plays
from segue.formats.tabular.songs import locate_audio, read_songs
from segue.library.songs.artists import album_id
from segue.library.songs.credits import credited_names
from segue.library.songs.identity import Identity
from segue.library.songs.matching import digest, label_key
from segue.library.songs.own_vectors import pack_genres
from segue.library.songs.recordings import sort_into_recordings
from segue.library.songs.vectors import unpack

Note = Callable[[str], None]

_SHOWN_FAULTS = 3


@dataclass(frozen=True)
class Dataset:
    catalogue: Catalogue
    log: pl.DataFrame
    test: pl.DataFrame | None
    shape: tuple[int, int]
    """How many listeners and songs the files name between them."""
    users: pl.Series
    """Their ids, by row."""
    songs: pl.DataFrame
    """The `id`, `artist` and `title` of each row."""


def load_dataset(plays: Path, *, test: Path | None = None, songs: Path | None = None, note: Note) -> Dataset:
    """Listeners and songs are numbered in the order of their ids. `note` hears of whatever was left out."""
    logs = [read_table(path, read_plays(path), note) for path in (plays, test) if path]
    labels = read_model_info(get_settings().model).labels
    table = (
        read_table(songs, read_songs(songs, labels=labels), note)
        if songs
        else pl.DataFrame(schema={"id": pl.String})
    )
    played = pl.concat(log["song"].unique() for log in logs)
    if songs and not played.is_in(table["id"].implode()).any():
        raise Invalid(f"No song in {plays} is in {songs}. Both must use the same song ids.")

    user_ids = pl.concat(log["user"].unique() for log in logs).unique().sort()
    song_ids = pl.concat((played, table["id"])).unique().sort()
    # Where an id repeats, its later rows change only the fields that they fill.
    table = table.group_by("id").agg(pl.all().drop_nulls().last())
    table = song_ids.to_frame("id").join(table, "id", "left", maintain_order="left")
    numbered = [_number(log, user_ids, song_ids) for log in logs]
    catalogue = _catalogue(table, songs or plays, labels, note)
    shown = table.select(
        "id",
        *(
            pl.col(name) if name in table else pl.lit(None, pl.String).alias(name)
            for name in ("artist", "title")
        ),
    )
    return Dataset(
        catalogue, numbered[0], numbered[1] if test else None, (len(user_ids), len(song_ids)), user_ids, shown
    )


def read_table(path: Path, reader: Iterable[Batch], note: Note) -> pl.DataFrame:
    try:
        batches = list(reader)
    except TableError as error:
        raise Invalid(f"{path}: {error}") from error
    if batches:
        rows, rejected = collect(batches)
        for text in dict.fromkeys(text for batch in batches for text in batch.notes):
            note(f"{path}: {text}")
        faults = [f"line {line}: {detail}" for line, detail in rejected.head(_SHOWN_FAULTS).iter_rows()]
        if faults:
            note(f"{path}: rows left out: {len(rejected):,}. {'; '.join(faults)}")
        if len(rows):
            return rows.drop("line")
    raise Invalid(f"{path} has no usable rows.")


def _number(log: pl.DataFrame, user_ids: pl.Series, song_ids: pl.Series) -> pl.DataFrame:
    """A log as `splits` describes it. As in the service, a repeated listen counts once."""
    skipped = (pl.col("skipped") | (pl.col("ms_played") < SKIP_UNDER_MS)).fill_null(False)
    numbered = log.select(
        pl.col("user").cast(pl.Enum(user_ids)).to_physical().cast(pl.Int32),
        pl.col("song").cast(pl.Enum(song_ids)).to_physical().cast(pl.Int32),
        plays=pl.when(skipped).then(0).otherwise("plays"),
        skips=(skipped & pl.col("at").is_not_null()).cast(pl.Int32),
        at="at",
    )
    untimed = pl.col("at").is_null()
    listens = numbered.filter(~untimed).unique(["user", "song", "at"], keep="first", maintain_order=True)
    return pl.concat((numbered.filter(untimed), listens)).with_columns(
        pl.col("at").dt.epoch("s").fill_null(0)
    )


def _catalogue(table: pl.DataFrame, source: Path, labels: Sequence[str], note: Note) -> Catalogue:
    def filled(name: str) -> tuple[Ints, pl.Series]:
        column = table.get_column(name, default=pl.Series(dtype=pl.String))
        return column.is_not_null().arg_true().to_numpy().astype(np.int32), column.drop_nulls()

    spaces = {}
    genres = np.zeros((len(table), len(labels)), np.float32)
    rows, embeddings = filled("embedding")
    if len(rows):
        spaces["imported"] = Vectors(rows, embeddings.explode().to_numpy().reshape(len(rows), -1))
    rows, files = filled("audio")
    if len(rows):
        heard, genres[rows] = _listen([locate_audio(source, file) for file in files], note)
        spaces["audio"] = Vectors(rows, heard)
    # As in the service, the genres that a table gives outrank the model's.
    for row, given in zip(*filled("genres"), strict=True):
        try:
            genres[row] = unpack(pack_genres(json.loads(given), labels))
        except Invalid as error:
            raise Invalid(f"The song {table['id'][int(row)]!r}: {error}") from error
    return replace(_named(table), spaces=spaces, genres=genres if genres.any() else None)


def _named(table: pl.DataFrame) -> Catalogue:
    """Credits, albums, tags, years and recordings, by the rules that the service follows."""
    blank: dict[str, Any] = dict.fromkeys(field.name for field in SONG_FIELDS)
    songs = [blank | song for song in table.drop("embedding", "genres", strict=False).iter_rows(named=True)]
    known = {artist for song in songs for artist in credited_names(song, {}, ())}
    tags = [
        {digest(label_key(name)): name for field in ("tags", "genre_tags") for name in song.get(field) or ()}
        for song in songs
    ]
    recordings = np.zeros(len(songs), np.int64)
    rows = {song["id"]: row for row, song in enumerate(songs)}
    named = {song["id"]: Identity.of(song, {}) for song in songs if song.get("title") or song.get("mbid")}
    for number, copies in enumerate(sort_into_recordings(named), 1):
        recordings[[rows[song] for song in copies]] = number
    return Catalogue(
        size=len(songs),
        artists=_links(credited_names(song, {}, known) for song in songs),
        albums=_links(filter(None, [album_id(song, {})]) for song in songs),
        tags=_links(tags),
        tag_names={tag: name for own in tags for tag, name in own.items()},
        years=np.array([int(str(song.get("released") or 0)[:4]) for song in songs], np.int32),
        recordings=recordings,
    )


def _links(ids: Iterable[Iterable[int]]) -> Links:
    pairs = np.array([(row, id_) for row, own in enumerate(ids) for id_ in own], np.int64).reshape(-1, 2)
    return Links(pairs[:, 0].astype(np.int32), pairs[:, 1].copy())


def _listen(files: list[Path], note: Note) -> tuple[Floats, Floats]:
    """Embeddings and genres from the model that the service would use."""
    settings = get_settings()
    model = GenreModel(settings.model, settings.device)
    embeddings = np.zeros((len(files), model.info.dims), np.float32)
    genres = np.zeros((len(files), len(model.info.labels)), np.float32)
    faults = []
    for place, result in enumerate(model.analyse_many(files)):
        if isinstance(result, AudioError):
            faults.append(f"{files[place]}: {result}")
        else:
            embeddings[place], genres[place] = result.embedding, result.genres
    if len(faults) == len(files):
        raise Invalid(f"No audio file could be analysed; paths are relative to the table. {faults[0]}")
    if faults:
        note(f"Audio files left out: {len(faults):,}. {'; '.join(faults[:_SHOWN_FAULTS])}")
    return embeddings, genres
