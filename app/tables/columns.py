"""Any supported file as blocks of raw columns, named after the fields that they hold."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import TextIOWrapper
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from app.tables import limits
from app.tables.archives import begins_with, is_packed, is_workbook, unpacked
from app.tables.batches import TableError, Unrecognised
from app.tables.delimited import SAMPLE_LINES, find_separator, read_grid
from app.tables.documents import Unreadable, is_json, read_values
from app.tables.headers import Header, Layout, Row
from app.tables.surrogates import well_formed
from app.tables.text import open_text
from app.tables.workbooks import read_sheets

RECORDS_PER_BLOCK = 20_000
SAMPLE_CHARS = 1 << 18


@dataclass(frozen=True)
class Block:
    frame: pl.DataFrame
    """`line`, `fault` and a column for each field. Only Parquet gives other types than text."""
    notes: tuple[str, ...]


def read_columns(path: Path, layout: Layout, encoding: str | None) -> Iterator[Block]:
    """At least one block, even from a table without rows."""
    rows = 0
    with unpacked(path) as plain:
        for block in _read(plain, layout, encoding):
            rows += len(block.frame)
            check_row_count(rows)
            yield block


def check_row_count(rows: int) -> None:
    if rows > limits.MAX_ROWS:
        raise TableError(f"The file has more than {limits.MAX_ROWS:,} rows. Import it in parts.")


def _read(path: Path, layout: Layout, encoding: str | None) -> Iterator[Block]:
    if begins_with(path, b"PAR1"):
        yield from _parquet(path, layout)
    elif is_workbook(path):
        yield from _workbook(path, layout)
    elif is_packed(path) or begins_with(path, b"\xd0\xcf\x11\xe0"):
        raise Unrecognised("This is an old or locked Excel file, or a zip in a zip. Save it as .xlsx or CSV.")
    else:
        with open_text(path, encoding) as file:
            sample = peek(file)
            yield from _records(file, layout) if is_json(sample) else _delimited(file, sample, layout)


def peek(file: TextIOWrapper) -> str:
    start = file.tell()
    sample = file.read(SAMPLE_CHARS)
    file.seek(start)
    return sample


def _notes(ignored: Iterable[str], encoding: str = "utf-8") -> tuple[str, ...]:
    notes = [f"The column {name[:40]!r} was ignored." for name in islice(ignored, 20)]
    if not encoding.lower().startswith("utf"):
        notes.append(f"The text was read as {encoding}. If names look wrong, import again with `encoding`.")
    return tuple(notes)


def _delimited(file: TextIOWrapper, sample: str, layout: Layout) -> Iterator[Block]:
    grids = read_grid(file, find_separator(sample))
    first = next((grid for grid in grids if len(grid)), None)
    if first is None:
        raise Unrecognised("The file is empty.")
    header = _find_header(first, layout)
    for grid in chain([first], grids):
        yield Block(_pick(grid, header), _notes(header.ignored(), file.encoding))


def _workbook(path: Path, layout: Layout) -> Iterator[Block]:
    tables, errors = [], []
    for name, grid in read_sheets(path):
        try:
            tables.append((name, grid, _find_header(grid, layout)))
        except TableError as error:
            errors.append(TableError(f"Sheet {name!r}: {error}"))
    if not tables:
        raise errors[0] if errors else TableError("The workbook is empty.")
    # Two columns of notes can pass for a table without a header, so a sheet with one wins.
    tables = [table for table in tables if table[2].line and any(table[2].names)] or tables
    if len(tables) > 1:
        names = " and ".join(repr(name) for name, _, _ in tables[:2])
        raise TableError(f"The sheets {names} both hold such a table. Save each as a file of its own.")
    _, grid, header = tables[0]
    for start in range(0, len(grid), RECORDS_PER_BLOCK):
        part = grid.slice(start, RECORDS_PER_BLOCK)
        yield Block(_pick(part, header), _notes(header.ignored()))


def _find_header(grid: pl.DataFrame, layout: Layout) -> Header:
    rows: list[Row] = grid.head(SAMPLE_LINES).select("line", pl.col("cells").list.head(5000)).rows()
    header = layout.find(rows)
    layout.check(header, [row for row in rows if row[0] > header.line])
    return header


def _pick(grid: pl.DataFrame, header: Header) -> pl.DataFrame:
    """Cells cannot be trusted in a row with too few or too many, as they may have shifted."""
    cells, width = pl.col("cells"), len(header.names)
    grid = grid.filter(pl.col("line") > header.line)
    size = cells.list.len()
    if grid.select((size != width).any()).item():
        spills = cells.list.slice(width).list.join("").str.strip_chars() != ""
        misshapen = spills | (size <= max(header.positions.values()))
        fault = pl.format(
            f"Expected {width} cells and found {{}}. Put quotes around text that holds the separator.", size
        )
        grid = grid.with_columns(fault=pl.coalesce("fault", pl.when(misshapen).then(fault)))
    fields = {
        name: cells.list.get(at, null_on_oob=True).str.strip_chars() for name, at in header.positions.items()
    }
    frame = grid.select("line", "fault", **fields)
    if not any(header.names):
        return frame
    # Files that were joined end to end repeat their header.
    repeats = (pl.col(name).eq_missing(header.names[at].strip()) for name, at in header.positions.items())
    return frame.filter(~pl.all_horizontal(repeats))


def _parquet(path: Path, layout: Layout) -> Iterator[Block]:
    try:
        table = pl.scan_parquet(path, glob=False)
        header = layout.named(table.collect_schema().names())
        height = table.select(pl.len()).collect().item()
        check_row_count(height)
        layout.check(header, [(0, [str(cell) for cell in row]) for row in table.head(20).collect().rows()])
        fields = {name: pl.nth(at) for name, at in header.positions.items()}
        table = table.select(**fields).with_row_index("line", 1)
        table = table.with_columns(pl.col("line").cast(pl.Int64), fault=pl.lit(None, pl.String))
        size = RECORDS_PER_BLOCK if "embedding" in fields else 10 * RECORDS_PER_BLOCK
        for start in range(0, max(1, height), size):
            part = table.slice(start, size).collect()
            yield Block(part, _notes(header.ignored()))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, OverflowError) as error:
        cause = str(error).partition("\n")[0]
        raise TableError(f"The Parquet file cannot be read ({cause}). Write it again.") from error


def _records(file: TextIOWrapper, layout: Layout) -> Iterator[Block]:
    """Records may each have their own keys, so every block has a column for every field."""
    values = read_values(file)
    schema = pl.Schema({"line": pl.Int64, "fault": pl.String, **dict.fromkeys(layout.spellings, pl.String)})
    headers: dict[tuple[str, ...], Header | TableError] = {}

    def row_of(line: int, record: Any) -> dict[str, Any]:
        if not isinstance(record, dict):
            fault = record.detail if isinstance(record, Unreadable) else "Expected a JSON object."
            return {"line": line, "fault": fault}
        cells = list(record.values())
        if (header := headers.get(keys := tuple(record))) is None:
            try:
                header = layout.named([well_formed(key) for key in keys])
                layout.check(header, [(line, [_as_text(cell) or "" for cell in cells])])
            except TableError as error:
                header = error
            headers[keys] = header
        if isinstance(header, TableError):
            return {"line": line, "fault": str(header)}
        return {"line": line, **{name: _as_text(cells[at]) for name, at in header.positions.items()}}

    while True:
        headers.clear()
        rows = [row_of(line, record) for line, record in islice(values, RECORDS_PER_BLOCK)]
        ignored = {
            name for header in headers.values() if isinstance(header, Header) for name in header.ignored()
        }
        yield Block(pl.DataFrame(rows, schema=schema), _notes(sorted(ignored), file.encoding))
        if len(rows) < RECORDS_PER_BLOCK:
            return


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value and well_formed(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return well_formed(json.dumps(value, ensure_ascii=False))
