"""The sheets of an .xlsx workbook as grids: frames of `line`, `cells` and `fault`."""

import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

import fastexcel
import polars as pl

from segue.formats.tabular import limits
from segue.formats.tabular.archives import damage_explained, member_names
from segue.formats.tabular.batches import TableError

# A cell that closes at once (`<c r="A1" s="2"/>`) has a style and no value.
FILLED_CELL = r'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>/]*>'


def read_sheets(path: Path, preferred: str | None) -> Iterator[tuple[str, pl.DataFrame]]:
    _check_size(path)
    try:
        workbook = fastexcel.read_excel(path.read_bytes())
        names = workbook.sheet_names
        for name in [name for name in names if preferred and preferred in name] or names:
            sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.width and sheet.visible == "visible":
                cells = pl.concat_list(pl.all().fill_null(""))
                grid = sheet.to_polars().select(cells=cells).with_row_index("line", 1)
                filled = grid.filter(pl.col("cells").list.join("").str.strip_chars() != "")
                yield name, filled.with_columns(pl.col("line").cast(pl.Int64), fault=pl.lit(None, pl.String))
    except fastexcel.FastExcelError as error:
        cause = str(error).partition("\n")[0]
        raise TableError(f"The workbook cannot be read ({cause}). Save it again as .xlsx or CSV.") from error


def _check_size(path: Path) -> None:
    """One stray value far from the table would make the reader allocate gigabytes."""
    sheets = [name for name in member_names(path, limits.MAX_WORKBOOK_BYTES) if "worksheets/" in name]
    with damage_explained(), ZipFile(path) as archive:
        for name in sheets:
            rows = columns = 0
            with archive.open(name) as sheet:
                while block := sheet.read(4 << 20):
                    cells = re.findall(FILLED_CELL, block.decode("latin-1"))
                    rows = max([rows, *(int(row) for _, row in cells)])
                    columns = max([columns, *map(_column_number, {letters for letters, _ in cells})])
            if rows * columns > limits.MAX_WORKBOOK_CELLS:
                raise TableError(
                    f"A sheet spans {rows:,} rows and {columns:,} columns, more than "
                    f"{limits.MAX_WORKBOOK_CELLS:,} cells. Delete stray cells, or save it as CSV."
                )


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))
