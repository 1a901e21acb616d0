"""What a backup holds, and how each table is spelled in it."""

import io
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, unquote_to_bytes

import orjson
import polars as pl
from sqlalchemy import Boolean, Column, Double, Integer, LargeBinary, Table

from segue.admin.tables import TABLES
from segue.db.tables import Json, vectors
from segue.library.songs.vectors import pack, unpack

FORMAT = 1
MANIFEST = "manifest.json"
AUDIO_NAME = re.compile(r"audio/[0-9a-f]{32}")
# By table, columns that earlier versions wrote and that are now worked out from the others.
DROPPED_COLUMNS = {"listens": {"recording"}, "scanned_songs": {"unanalysed"}}


# What a spreadsheet would take for a formula, a number, a date or a truth value. An apostrophe keeps it text.
NOT_TEXT = r"^[\s=+\-@'＝＋－＠]|^[\d.,($#][\d\s.,:/%eE+)-]*$|^(?i:true|false)$|^$"


def kept_tables() -> list[Table]:
    return [table for table in TABLES if table.info["in_backup"]]


def unknown_columns(table: Table, names: Sequence[str]) -> set[str]:
    return set(names) - set(table.c.keys()) - DROPPED_COLUMNS.get(table.name, set())


def holds_vectors(table: Table) -> bool:
    """This table is written as Parquet, and every other as CSV, with any bytes percent-encoded."""
    return table is vectors


def dtype_of(column: Column[Any]) -> pl.DataType:
    if isinstance(column.type, LargeBinary) and holds_vectors(column.table):
        return pl.List(pl.Float32)
    dtypes = {Boolean: pl.Boolean(), Integer: pl.Int64(), Double: pl.Float64()}
    return next((dtype for kind, dtype in dtypes.items() if isinstance(column.type, kind)), pl.String())


def to_frame(table: Table, rows: Sequence[Sequence[Any]]) -> pl.DataFrame:
    """From rows in which JSON is still text."""
    spell = (lambda blob: pl.Series(unpack(blob))) if holds_vectors(table) else quote
    columns = []
    for column, values in zip(table.c, zip(*rows, strict=True), strict=True):
        if isinstance(column.type, LargeBinary):
            values = tuple(None if blob is None else spell(blob) for blob in values)
        columns.append(pl.Series(column.name, values, dtype_of(column)))
    return pl.DataFrame(columns)


def encode(table: Table, frame: pl.DataFrame) -> bytes:
    file = io.BytesIO()
    if holds_vectors(table):
        frame.write_parquet(file)
    else:
        text = pl.col(pl.String)
        guarded = pl.when(text.str.contains(NOT_TEXT)).then("'" + text).otherwise(text).name.keep()
        # Excel needs the byte-order mark to read UTF-8.
        frame.with_columns(guarded).write_csv(file, include_bom=True)
    return file.getvalue()


def decode(table: Table, data: bytes) -> pl.DataFrame:
    """The stored columns of a table's file. Those that an older version did not write are left out."""
    dtypes = {column.name: dtype_of(column) for column in table.c if column.computed is None}
    if holds_vectors(table):
        frame = pl.read_parquet(data)
    else:
        frame = pl.read_csv(data, infer_schema=False).select(pl.all().str.strip_prefix("'"))
        flags = [name for name in frame.columns if dtypes.get(name) == pl.Boolean]
        frame = frame.with_columns(pl.col(flags).replace_strict({"true": True, "false": False}))
    return frame.select(pl.col(name).cast(dtypes[name]) for name in frame.columns if name in dtypes)


def to_columns(table: Table, frame: pl.DataFrame) -> dict[str, list[Any]]:
    as_bytes = (lambda row: pack(row.to_numpy())) if holds_vectors(table) else unquote_to_bytes
    columns: dict[str, list[Any]] = {}
    for series in frame:
        kind = table.c[series.name].type
        if isinstance(kind, LargeBinary):
            columns[series.name] = [None if cell is None else as_bytes(cell) for cell in series]
        elif isinstance(kind, Json):
            columns[series.name] = [text and orjson.loads(text) for text in series]
        else:
            columns[series.name] = series.to_list()
    return columns
