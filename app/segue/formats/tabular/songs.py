"""Song tables: an id and any song fields."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import polars as pl

from segue.core.song_fields import SONG_FIELDS, SongField
from segue.formats.tabular import song_cells
from segue.formats.tabular.batches import Batch, TableError
from segue.formats.tabular.cells import DETECT, FLAGS, Cells, Dialect, read_flag, read_id
from segue.formats.tabular.columns import read_columns
from segue.formats.tabular.dates import DateReader
from segue.formats.tabular.headers import Header, Layout, Row, spelling_of

SPELLINGS = {
    "id": "id songid trackid itemid sid song item",
    **{field.name: f"{spelling_of(field.name)} {field.headings}" for field in SONG_FIELDS},
    "explicit": "explicit isexplicit",
    "audio": "audio audiofile audiopath",
    "embedding": "embedding embeddings vector",
    "genres": "genres genre",
}
# These columns hold JSON text.
RECORDS = {"genres", *(field.name for field in SONG_FIELDS if field.shape in ("weights", "ids"))}
EXPLICIT = FLAGS | {"explicit": True, "clean": False, "cleaned": False, "notexplicit": False}


def read_songs(
    path: Path, *, dialect: Dialect = DETECT, embedding_size: int | None = None, labels: Collection[str] = ()
) -> Iterator[Batch]:
    """Rows of `id` and the other fields of `SPELLINGS` that the file has. An empty cell is null.

    Embeddings must have `embedding_size` numbers, by default as many as most of the first ones. Names of
    genres become `genre_tags`, and those among `labels` also become weights in `genres`.
    """
    dates = DateReader(dialect.dates)
    for block in read_columns(path, LAYOUT, dialect.encoding):
        cells = Cells(block)
        read_id(cells, "id")
        ids = cells.frame["id"].drop_nulls()
        if "artists" in cells and "artist" not in cells:
            _take_credits_from_artists(cells)
        for field in SONG_FIELDS:
            if field.name in cells:
                _read_field(cells, field, dates)
        _reject_totals(cells)
        if "explicit" in cells:
            read_flag(cells, "explicit", EXPLICIT)
        if "audio" in cells:
            cells.put("audio", cells.text("audio"))
        if "genres" in cells:
            song_cells.read_genres(cells, {label.lower() for label in labels})
        if "embedding" in cells:
            embedding_size = song_cells.read_embedding(cells, embedding_size)
        yield replace(cells.batch(*(name for name in SPELLINGS if name in cells)), ids=ids)


def _read_field(cells: Cells, field: SongField, dates: DateReader) -> None:
    before = cells.frame
    song_cells.read_field(cells, field, dates)
    # Other programs' tables have a "Kind" or a "Tempo" that means something else.
    spoiled = cells.frame["fault"].null_count() < before["fault"].null_count()
    unreadable = cells.frame.filter(pl.col("fault").is_null())[field.name].is_null().all()
    if (field.audible or field.shape == "count") and spoiled and unreadable:
        cause = cells.frame.filter(before["fault"].is_null())["fault"].drop_nulls()[0]
        cells.frame = before.drop(field.name)
        cells.notes.append(f"The column {field.name!r} was ignored, as none of it can be read: {cause}")


def _take_credits_from_artists(cells: Cells) -> None:
    """A cell that is no list is a credit, as its commas may be a band's own."""
    column = cells.frame["artists"]
    if column.dtype.is_nested():
        return
    text = cells.text("artists")
    listed = text.str.contains(r"""^\[["'\]]|[;|]""").fill_null(False)
    cells.block = replace(cells.block, frame=cells.block.frame.with_columns(artist=column))
    cells.put("artist", text.set(listed, None))
    cells.put("artists", text.set(~listed, None))


def locate_audio(table: Path, name: str) -> Path:
    """An `audio` cell is relative to its table, which may have been written on Windows."""
    path = table.parent / name
    return path if path.exists() else table.parent / PureWindowsPath(name).as_posix()


def _check_header(header: Header, rows: list[Row]) -> None:
    """`track` is a title or a number. `song` is the id beside a title, but a title beside an artist alone."""
    at = header.positions.get("title")
    if at is not None and spelling_of(header.names[at]) == "track":
        cells = [row[at].strip() for _, row in rows if at < len(row) and row[at].strip()]
        if cells and all(re.fullmatch(r"\d\d?(/\d+|\.0)?", cell) for cell in cells):
            header.positions.setdefault("track", header.positions.pop("title"))
    ambiguous = spelling_of(header.names[header.positions["id"]]) == "song"
    if ambiguous and "artist" in header.positions and "title" not in header.positions:
        raise TableError("No 'id' column. Add one, or rename 'song' to 'id' if it holds ids and not titles.")


def _reject_totals(cells: Cells) -> None:
    nameless = [pl.col(name).is_null() for name in ("artist", "artists", "title") if name in cells]
    if nameless:
        total = pl.col("id").str.contains(r"(?i)^((grand |sub)?totals?|sum):?$")
        cells.reject("id", pl.all_horizontal(total, *nameless), "looks like a row of totals, not a song")


LAYOUT = Layout(SPELLINGS, ("id",), check=_check_header)
