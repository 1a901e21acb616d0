"""JSON records as columns of text. Each record may have its own keys."""

import json
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import islice
from typing import Any

import polars as pl

from segue.core.values import well_formed
from segue.formats.tabular.batches import TableError
from segue.formats.tabular.documents import Unreadable, read_values
from segue.formats.tabular.headers import Header, Layout

RECORDS_PER_FRAME = 20_000

Headers = dict[tuple[str, ...], Header | str]
"""For each set of keys, where its fields are, or why it cannot be read."""


def read_records(file: TextIOWrapper, layout: Layout) -> Iterator[tuple[pl.DataFrame, list[str]]]:
    """Frames of `line`, `fault` and the fields that their records have, each with the keys left out."""
    values = read_values(file)
    while True:
        headers: Headers = {}
        rows = [_row(line, record, layout, headers) for line, record in islice(values, RECORDS_PER_FRAME)]
        usable = [header for header in headers.values() if isinstance(header, Header)]
        fields = {*layout.required, *(name for header in usable for name in header.positions)}
        schema = {"line": pl.Int64(), **dict.fromkeys(["fault", *sorted(fields)], pl.String())}
        yield (
            pl.DataFrame(rows, schema=schema),
            sorted({key for header in usable for key in header.ignored()}),
        )
        if len(rows) < RECORDS_PER_FRAME:
            return


def _row(line: int, record: Any, layout: Layout, headers: Headers) -> dict[str, Any]:
    if not isinstance(record, dict):
        return {
            "line": line,
            "fault": record.detail if isinstance(record, Unreadable) else "Expected an object.",
        }
    keys, cells = tuple(record), list(record.values())
    if (header := headers.get(keys)) is None:
        try:
            header = layout.named([well_formed(key) for key in keys])
            layout.check(header, [(line, [_as_text(cell) or "" for cell in cells])])
        except TableError as error:
            header = str(error)
        headers[keys] = header
    if isinstance(header, str):
        return {"line": line, "fault": header}
    return {"line": line, **{name: _as_text(cells[at]) for name, at in header.positions.items()}}


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value and well_formed(value)
    if type(value) is int or (isinstance(value, float) and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    return well_formed(json.dumps(value, ensure_ascii=False))
