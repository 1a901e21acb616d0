"""Reading a table from a test's own text or bytes."""

import io
from pathlib import Path
from tempfile import NamedTemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile

import xlsxwriter

from segue.formats.tabular.batches import collect
from segue.formats.tabular.plays import read_plays
from segue.formats.tabular.songs import read_songs


def from_content(reader, content, **options):
    with NamedTemporaryFile() as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        return list(reader(Path(file.name), **options))


def plays(content, *columns, **options):
    """The rows, and the rejections by line."""
    rows, rejected = collect(from_content(read_plays, content, **options))
    return rows.select(columns or ["user", "song", "plays"]).rows(), dict(rejected.rows())


def songs(content, **options):
    rows, rejected = collect(from_content(read_songs, content, **options))
    filled = [
        {name: value for name, value in row.items() if value is not None}
        for row in rows.drop("line").to_dicts()
    ]
    return filled, dict(rejected.rows())


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd", "in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()
