"""Song tables: an id and any song fields."""

import json
import math
import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache, partial
from pathlib import Path, PureWindowsPath
from typing import Any

import orjson
import polars as pl

from segue.core.values import MAX_DIMS, MAX_DURATION_S, MAX_ID_CHARS, MAX_TAGS, MAX_URL_CHARS, UUID
from segue.formats.tabular.batches import Batch, TableError
from segue.formats.tabular.cells import DETECT, Cells, Dialect, as_seconds, read_flag, read_id, read_name
from segue.formats.tabular.columns import read_columns
from segue.formats.tabular.dates import DateReader
from segue.formats.tabular.headers import Header, Layout, Row, spelling_of

SPELLINGS = {
    "id": "id songid trackid itemid sid song item",
    "artist": "artist artistname artists artistnames performer band",
    "title": "title tracktitle songtitle trackname songname name song track",
    "album": "album albumname albumtitle releasename release",
    "tags": "tags tag",
    "released": "released releasedate releasedon albumreleasedate releaseyear year",
    "mbid": "mbid recordingmbid trackmbid musicbrainzid musicbrainzrecordingid musicbrainztrackid",
    "duration_s": "durations durationsec durationseconds",
    "provider_ids": "providerids",
    "hidden": "hidden ishidden",
    "audio_url": "audiourl previewurl trackpreviewurl",
    "audio": "audio audiofile audiopath",
    "embedding": "embedding embeddings vector",
    "genres": "genres genre",
}

GENRES_EXAMPLE = 'a list of names, or weights such as {"jazz": 0.8, "blues": 0.2}'


def read_songs(
    path: Path, *, dialect: Dialect = DETECT, embedding_size: int | None = None, labels: Collection[str] = ()
) -> Iterator[Batch]:
    """Rows of `id` and the other fields of `SPELLINGS` that the file has. An empty cell is null.

    Embeddings must have `embedding_size` numbers, by default as many as most of the first ones. Given
    `labels`, a plain list of genres keeps only those: catalogues name many that no model knows.
    """
    known, unknown = {label.lower() for label in labels}, set[str]()
    read_genres = _each(partial(_genres, known=known, unknown=unknown), pl.String(), GENRES_EXAMPLE)
    dates = DateReader(dialect.dates)
    for block in read_columns(path, LAYOUT, dialect.encoding):
        cells = Cells(block)
        read_id(cells, "id")
        for name, read in READERS.items():
            if name in cells:
                read(cells, name)
        _reject_totals(cells)
        if "genres" in cells:
            read_genres(cells, "genres")
            cells.notes += [
                f"The model has no genre {name!r}. To keep it, make it a tag." for name in sorted(unknown)
            ]
        if "released" in cells:
            cells.put("released", dates.days(cells, "released"))
        if "embedding" in cells:
            embedding_size = _read_embedding(cells, embedding_size)
        yield cells.batch(*(name for name in SPELLINGS if name in cells))


def locate_audio(table: Path, name: str) -> Path:
    """An `audio` cell is relative to its table, which may have been written on Windows."""
    path = table.parent / name
    return path if path.exists() else table.parent / PureWindowsPath(name).as_posix()


def _check_header(header: Header, rows: list[Row]) -> None:
    """`song` is the id beside a title, but the title beside an artist alone."""
    ambiguous = spelling_of(header.names[header.positions["id"]]) == "song"
    if ambiguous and "artist" in header.positions and "title" not in header.positions:
        raise TableError("No 'id' column. Add one, or rename 'song' to 'id' if it holds ids and not titles.")


def _reject_totals(cells: Cells) -> None:
    nameless = [pl.col(name).is_null() for name in ("artist", "title") if name in cells]
    if nameless:
        total = pl.col("id").str.contains(r"(?i)^((grand |sub)?totals?|sum):?$")
        cells.reject("id", pl.all_horizontal(total, *nameless), "looks like a row of totals, not a song")


def _read_mbid(cells: Cells, name: str) -> None:
    text = cells.optional(name).str.to_lowercase().str.strip_prefix("https://musicbrainz.org/recording/")
    cells.reject(name, ~text.str.contains(f"^{UUID.pattern}$"), "is not a MusicBrainz id")
    cells.put(name, text)


def _read_duration(cells: Cells, name: str) -> None:
    text = cells.optional(name)
    seconds = as_seconds(text)
    plausible = seconds.is_between(0, MAX_DURATION_S).fill_null(False)
    cells.reject(name, text.is_not_null() & ~plausible, "is not a number of seconds")
    cells.put(name, seconds)


def _read_url(cells: Cells, name: str) -> None:
    text = cells.optional(name)
    wrong = ~text.str.contains(r"^(?i)https?://[^\s/]\P{Cc}*$") | (text.str.len_chars() > MAX_URL_CHARS)
    cells.reject(name, wrong, f"is not an http or https address of up to {MAX_URL_CHARS:,} characters")
    cells.put(name, text)


def _read_embedding(cells: Cells, size: int | None) -> int | None:
    column = cells.frame["embedding"]
    if column.dtype not in (pl.List, pl.Array):
        text = (
            cells.optional("embedding")
            .str.replace_all("[\"']", "")
            .str.strip_chars("[](){} \n")
            .replace("", None)
        )
        column = text.str.replace_all(r"\s*[,;|]\s*|\s+", ",").str.split(",")
    if not isinstance(column.dtype, pl.List | pl.Array) or column.dtype.inner.is_nested():
        raise TableError("The embedding column must hold one list of numbers a row.")
    numbers = pl.first().cast(pl.List(column.dtype.inner)).cast(pl.List(pl.Float32), strict=False)
    vectors = column.to_frame().select(pl.when(numbers.list.len() > 0).then(numbers)).to_series()
    finite = vectors.list.eval(pl.element().is_finite().fill_null(False)).list.all()
    cells.reject("embedding", ~finite, "holds NaN, infinity or something that is not a number")
    sizes = vectors.list.len()
    cells.reject("embedding", sizes > MAX_DIMS, f"is over {MAX_DIMS} long")
    usable = sizes.filter(cells.frame["fault"].is_null()).drop_nulls()
    if size is None and len(usable):
        size = usable.filter(usable.is_in(usable.mode().implode()))[0]
    if size is not None:
        cells.reject("embedding", sizes != size, f"does not have {size} numbers, as the others do")
    cells.put("embedding", vectors)
    return size


def _each(parse: Callable[[Any], Any], dtype: pl.DataType, expected: str) -> Callable[[Cells, str], None]:
    """A reader for a column of lists or records, which text formats spell in JSON or as a plain list."""

    def read(cells: Cells, name: str) -> None:
        values, wrong = [], []
        for cell in cells.frame[name] if cells.frame[name].dtype.is_nested() else cells.text(name):
            try:
                value = None if cell is None else parse(_structure(cell))
                failed = False
            except (ValueError, TypeError, OverflowError, RecursionError):
                value, failed = None, True
            values.append(value)
            wrong.append(failed)
        cells.reject(name, pl.Series(wrong, dtype=pl.Boolean), f"is not {expected}")
        cells.put(name, pl.Series(values, dtype=dtype))

    return read


def _structure(cell: Any) -> Any:
    if isinstance(cell, pl.Series):
        return cell.to_list()
    if not isinstance(cell, str):
        return cell
    if cell.startswith(("[", "{")):
        # pandas writes lists and records as Python does.
        return json.loads(cell if '"' in cell else cell.replace("'", '"'))
    return re.split(r"[;|]" if re.search(r"[;|]", cell) else ",", cell)


@lru_cache(maxsize=10_000, typed=True)
def _label(value: Any) -> str:
    if not isinstance(value, str | int) or isinstance(value, bool):
        raise TypeError(value)
    label = str(value).strip()
    if len(label) > MAX_ID_CHARS or re.search(r"[\x00-\x1f\ufffd\ud800-\udfff]", label):
        raise ValueError(value)
    return label


def _tags(value: Any) -> list[str]:
    if not isinstance(value, list) or len(value) > MAX_TAGS:
        raise TypeError(value)
    return list(dict.fromkeys(filter(None, map(_label, value))))


def _provider_ids(value: Any) -> str | None:
    if not isinstance(value, dict):
        raise TypeError(value)
    ids = {_label(provider): _label(track) for provider, track in value.items() if track is not None}
    return orjson.dumps(ids).decode() if ids else None


def _genres(value: Any, *, known: set[str], unknown: set[str]) -> str | None:
    if not isinstance(value, dict):
        value = dict.fromkeys((name.lower() for name in _tags(value)), 1)
        if any(re.fullmatch(r"[-+.\de]*\d", name) for name in value):
            raise ValueError(value)
        for name in value.keys() - known if known else ():
            del value[name]
            if len(unknown) < 5:
                unknown.add(name)
    weights = {_label(name): float(weight) for name, weight in value.items() if weight is not None}
    if not all(0 <= weight < math.inf for weight in weights.values()):
        raise ValueError(value)
    return orjson.dumps(weights).decode() if any(weights.values()) else None


READERS: dict[str, Callable[[Cells, str], None]] = {
    "artist": read_name,
    "title": read_name,
    "album": read_name,
    "tags": _each(_tags, pl.List(pl.String), f"a list of up to {MAX_TAGS}, such as live;explicit"),
    "mbid": _read_mbid,
    "duration_s": _read_duration,
    "provider_ids": _each(_provider_ids, pl.String(), 'a record such as {"deezer": "3135556"}'),
    "hidden": read_flag,
    "audio_url": _read_url,
    "audio": lambda cells, name: cells.put(name, cells.text(name)),
}
LAYOUT = Layout(SPELLINGS, ("id",), check=_check_header)
