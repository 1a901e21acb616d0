"""The cells of a song table, read by the shape of their field."""

import json
import math
import re
import sys
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, assert_never

import orjson
import polars as pl

from segue.core.song_fields import SOUND_KINDS, SongField
from segue.core.values import MAX_DIMS, MAX_ID_CHARS, MAX_TAGS, MAX_URL_CHARS, UUID
from segue.formats.tabular.batches import TableError
from segue.formats.tabular.cells import Cells, as_number, as_seconds, read_flag, read_name
from segue.formats.tabular.dates import DateReader

MAX_CODE_CHARS = 64
NAMES = pl.List(pl.String)


def read_field(cells: Cells, field: SongField, dates: DateReader) -> None:
    name = field.name
    match field.shape:
        case "text":
            read_name(cells, name)
        case "code":
            _read_code(cells, name)
        case "url":
            _read_url(cells, name)
        case "names":
            expected = f"a list of up to {MAX_TAGS}, such as one;two"
            _read_each(cells, name, _names, NAMES, expected, commas=name != "artists")
        case "weights":
            _read_each(
                cells, name, _shares, pl.String(), 'names, or weights from 0 to 1 such as {"calm": 0.8}'
            )
        case "ids":
            _read_each(cells, name, _ids, pl.String(), 'a record such as {"deezer": "3135556"}')
        case "count" | "number":
            _read_number(cells, field)
        case "flag":
            read_flag(cells, name)
        case "day":
            cells.put(name, dates.days(cells, name))
        case "time":
            cells.put(name, dates.instants(cells, name))
        case "kind":
            kinds = cells.optional(name).str.to_lowercase()
            cells.reject(name, ~kinds.is_in(SOUND_KINDS), f"is none of {', '.join(SOUND_KINDS)}")
            cells.put(name, kinds)
        case _:
            assert_never(field.shape)


def read_genres(cells: Cells, labels: set[str]) -> None:
    """The column holds names, or weights for the model's labels."""
    column = cells.frame["genres"]
    _read_each(cells, "genres", _genre_names, NAMES, "a list of names, or weights")
    own = cells.frame["genres"]
    if "genre_tags" in cells or column.dtype != pl.Struct:
        cells.put("genre_tags", pl.coalesce("genre_tags", own) if "genre_tags" in cells else own)
    cells.put("genres", column)
    expected = 'a list of names, or weights such as {"jazz": 0.8, "blues": 0.2}'
    _read_each(cells, "genres", partial(_genre_weights, labels=labels), pl.String(), expected)


def _read_code(cells: Cells, name: str) -> None:
    text = cells.optional(name)
    if name == "mbid":
        text = text.str.to_lowercase().str.strip_prefix("https://musicbrainz.org/recording/")
        cells.reject(name, ~text.str.contains(f"^{UUID.pattern}$"), "is not a MusicBrainz id")
    wrong = ~text.str.contains(f"^[ -~]{{1,{MAX_CODE_CHARS}}}$")
    cells.reject(name, wrong, f"is not a code of up to {MAX_CODE_CHARS} letters and digits")
    cells.put(name, text)


def _read_number(cells: Cells, field: SongField) -> None:
    text, most = cells.optional(field.name), field.most or math.inf
    if field.shape == "count":
        # Taggers write the third of twelve tracks as 3/12.
        numbers = as_number(text.str.replace(r"\s*(/|of)\s*\d+$", ""))
        numbers = numbers.set(numbers != numbers.floor(), None)
    else:
        numbers = as_seconds(text) if field.name.endswith("_s") else as_number(text)
    wrong = text.is_not_null() & ~numbers.is_between(0, most).fill_null(False)
    kind = "whole number" if field.shape == "count" else "number"
    cells.reject(field.name, wrong, f"is not a {kind} from 0 to {most:,.0f}")
    cells.put(field.name, numbers.cast(pl.Int64, strict=False) if field.shape == "count" else numbers)


def _read_url(cells: Cells, name: str) -> None:
    text = cells.optional(name)
    wrong = ~text.str.contains(r"^(?i)https?://[^\s/]\P{Cc}*$") | (text.str.len_chars() > MAX_URL_CHARS)
    cells.reject(name, wrong, f"is not an http or https address of up to {MAX_URL_CHARS:,} characters")
    cells.put(name, text)


def read_embedding(cells: Cells, size: int | None) -> int | None:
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


def _read_each(
    cells: Cells,
    name: str,
    parse: Callable[[Any], Any],
    dtype: pl.DataType,
    expected: str,
    commas: bool = True,
) -> None:
    """Read a column of lists or records, which text formats spell in JSON or as a plain list."""

    def read(cell: Any) -> tuple[Any, bool]:
        try:
            return None if cell is None else parse(_structure(cell, commas)), False
        except (ValueError, TypeError, OverflowError, RecursionError):
            return None, True

    if cells.frame[name].dtype.is_nested():
        outcomes = list(map(read, cells.frame[name]))
        places = pl.int_range(len(outcomes), eager=True)
    else:
        # A catalogue has few different lists of tags or genres.
        text = cells.text(name).fill_null("")
        outcomes = [read(cell or None) for cell in text.unique().sort()]
        places = (text.rank("dense") - 1).cast(pl.Int64)
    cells.reject(
        name, pl.Series([bad for _, bad in outcomes], dtype=pl.Boolean).gather(places), f"is not {expected}"
    )
    cells.put(name, pl.Series([value for value, _ in outcomes], dtype=dtype).gather(places))


def _structure(cell: Any, commas: bool) -> Any:
    if isinstance(cell, pl.Series):
        return cell.to_list()
    if not isinstance(cell, str):
        return cell
    if cell.startswith(("[", "{")):
        # pandas writes lists and records as Python does.
        return json.loads(cell if '"' in cell else cell.replace("'", '"'))
    return re.split("," if commas and not re.search(r"[;|]", cell) else r"[;|]", cell)


@lru_cache(maxsize=10_000, typed=True)
def _label(value: Any) -> str:
    if not isinstance(value, str | int) or isinstance(value, bool):
        raise TypeError(value)
    label = str(value).strip()
    if len(label) > MAX_ID_CHARS or re.search(r"[\x00-\x1f\ufffd\ud800-\udfff]", label):
        raise ValueError(value)
    return label


def _names(value: Any) -> list[str]:
    if not isinstance(value, list) or len(value) > MAX_TAGS:
        raise TypeError(value)
    return list(dict.fromkeys(filter(None, map(_label, value))))


def _words(value: Any) -> list[str]:
    """Names that are no numbers, which would be weights that have lost their names."""
    names = _names(value)
    if any(re.fullmatch(r"[-+.\de]*\d", name) for name in names):
        raise ValueError(value)
    return names


def _ids(value: Any) -> str | None:
    if not isinstance(value, dict):
        raise TypeError(value)
    ids = {_label(provider): _label(track) for provider, track in value.items() if track is not None}
    return orjson.dumps(ids).decode() if ids else None


def _weights(value: dict[Any, Any], most: float) -> str | None:
    weights = {_label(name): float(weight) for name, weight in value.items() if weight is not None}
    if len(weights) > MAX_DIMS or not all(0 <= weight <= most for weight in weights.values()):
        raise ValueError(value)
    return orjson.dumps(weights).decode() if any(weights.values()) else None


def _shares(value: Any) -> str | None:
    return _weights(value if isinstance(value, dict) else dict.fromkeys(map(str.lower, _words(value)), 1), 1)


def _genre_names(value: Any) -> list[str] | None:
    return None if isinstance(value, dict) else _words(value)


def _genre_weights(value: Any, *, labels: set[str]) -> str | None:
    if not isinstance(value, dict):
        value = {name: 1 for name in map(str.lower, _words(value)) if name in labels or not labels}
    return _weights(value, sys.float_info.max)
