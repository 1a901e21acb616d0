"""Any supported file as blocks of raw columns, named after the fields that they hold."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import TextIOWrapper
from itertools import chain, islice
from pathlib import Path

import polars as pl

from segue.formats.tabular import limits
from segue.formats.tabular.archives import begins_with, is_packed, is_workbook, unpacked
from segue.formats.tabular.batches import TableError, Unrecognised
from segue.formats.tabular.delimited import SAMPLE_LINES, find_separator, read_grid
from segue.formats.tabular.documents import is_json
from segue.formats.tabular.headers import Header, Layout, Row
from segue.formats.tabular.records import read_records
from segue.formats.tabular.text import open_text
from segue.formats.tabular.workbooks import read_sheets

ROWS_PER_BLOCK = 20_000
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
    if is_parquet(path):
        yield from _parquet(path, layout)
    elif is_workbook(path):
        yield from _workbook(path, layout)
    elif is_packed(path) or begins_with(path, b"\xd0\xcf\x11\xe0"):
        raise Unrecognised("This is an old or locked Excel file, or a zip in a zip. Save it as .xlsx or CSV.")
    else:
        with open_text(path, encoding) as file:
            sample = peek(file)
            if is_json(sample):
                for frame, ignored in read_records(file, layout):
                    yield Block(frame, _notes(ignored, file.encoding))
            else:
                yield from _delimited(file, sample, layout)


def is_parquet(path: Path) -> bool:
    return begins_with(path, b"PAR1")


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


def _title_notes(grid: pl.DataFrame, header: Header) -> tuple[str, ...]:
    start = header.line if any(header.names) else header.line + 1
    return (f"The text above line {start} was taken for a title.",) if grid["line"][0] < start else ()


def _delimited(file: TextIOWrapper, sample: str, layout: Layout) -> Iterator[Block]:
    grids = read_grid(file, find_separator(sample))
    first = next((grid for grid in grids if len(grid)), None)
    if first is None:
        raise Unrecognised("The file is empty.")
    header = _find_header(first, layout)
    notes = _notes(header.ignored(), file.encoding) + _title_notes(first, header)
    for grid in chain([first], grids):
        yield Block(_pick(grid, header), notes)


def _workbook(path: Path, layout: Layout) -> Iterator[Block]:
    tables, errors = [], []
    for name, grid in read_sheets(path, layout.sheet):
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
    for part in grid.iter_slices(ROWS_PER_BLOCK):
        yield Block(_pick(part, header), _notes(header.ignored()) + _title_notes(grid, header))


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
        size = ROWS_PER_BLOCK if "embedding" in fields else 10 * ROWS_PER_BLOCK
        for start in range(0, max(1, height), size):
            part = table.slice(start, size).collect()
            yield Block(part, _notes(header.ignored()))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, OverflowError) as error:
        cause = str(error).partition("\n")[0]
        raise TableError(f"The Parquet file cannot be read ({cause}). Write it again.") from error
