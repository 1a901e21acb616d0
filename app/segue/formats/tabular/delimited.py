"""CSV and its kin as a grid: frames of `line`, `cells` and `fault`."""

import csv
from collections import Counter
from collections.abc import Iterator
from io import TextIOWrapper

import polars as pl

from segue.formats.tabular import limits
from segue.formats.tabular.batches import TableError

SEPARATORS = "\t;|,"
BLOCK_CHARS = 4 << 20
SAMPLE_LINES = 100
MAX_LINES_IN_A_ROW = 200
GRID = pl.Schema({"line": pl.Int64(), "cells": pl.List(pl.String), "fault": pl.String()})


def find_separator(sample: str) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    lines = [line for line in sample.split("\n")[:SAMPLE_LINES] if not line.startswith("#")]

    def agreement(separator: str) -> int:
        # A quoted cell may hold any separator, so count outside quotes.
        counts = Counter("".join(line.split('"')[::2]).count(separator) for line in lines)
        return max((rows for cuts, rows in counts.items() if cuts), default=0)

    best = max(SEPARATORS, key=agreement)
    return best if agreement(best) else ","


def read_grid(file: TextIOWrapper, separator: str) -> Iterator[pl.DataFrame]:
    cell = f'(?:"[^"{separator}]*"|[^"{separator}]*)'
    needless_quotes = f"^{cell}(?:[{separator}]{cell})*$"
    first_line = 1
    while block := file.read(BLOCK_CHARS):
        block += next_line(file)
        lines = pl.read_lines(block.encode(errors="replace")).to_series()
        if '"' not in block:
            grid, count = _split(lines, separator, first_line), len(lines)
        elif lines.str.contains(needless_quotes).all():
            unquoted = lines.str.replace_all('"', "", literal=True)
            grid, count = _split(unquoted, separator, first_line), len(lines)
        else:
            quoted = _QuotedBlock(lines.to_list(), file, separator)
            grid, count = quoted.grid(first_line), len(quoted.lines)
        first_line += count
        yield grid


def next_line(file: TextIOWrapper) -> str:
    line = file.readline(limits.MAX_RECORD_CHARS)
    if len(line) == limits.MAX_RECORD_CHARS:
        raise TableError(f"A line is longer than {limits.MAX_RECORD_CHARS:,} characters. Is this a table?")
    return line


def _split(lines: pl.Series, separator: str, first_line: int) -> pl.DataFrame:
    return (
        lines.to_frame("text")
        .with_row_index("line", first_line)
        .filter(pl.col("text").str.strip_chars_start(f" \u00a0{separator}") != "")
        .select(
            pl.col("line").cast(pl.Int64),
            cells=pl.col("text").str.split(separator),
            fault=pl.lit(None, pl.String),
        )
    )


class _QuotedBlock:
    """Lines for the csv module, arranged so that a stray quote spoils one row and no more."""

    def __init__(self, lines: list[str], file: TextIOWrapper, separator: str) -> None:
        self.lines, self.file, self.separator = lines, file, separator

    def grid(self, first_line: int) -> pl.DataFrame:
        rows, start = [], 0
        while start < len(self.lines):
            cells, length, fault = self._row(start)
            if "".join(cells).strip():
                rows.append((first_line + start, cells, fault))
            start += length
        return pl.DataFrame(rows, schema=GRID, orient="row")

    def _row(self, start: int) -> tuple[list[str], int, str | None]:
        line = self.lines[start]
        if '"' not in line:
            return line.split(self.separator), 1, None
        reader = csv.reader(self._from(start), delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            return next(reader), reader.line_num, None
        except csv.Error:
            cells = line.split(self.separator)
        # Unescaped quotes, as in "Weird Al" Yankovic, are text. Tab-separated files often escape none.
        if self.separator == "\t" or not any(cell.count('"') % 2 for cell in cells):
            return [_unwrapped(cell) for cell in cells], 1, None
        return cells, 1, 'A quote (") is not closed. Double each quote inside a quoted cell.'

    def _from(self, start: int) -> Iterator[str]:
        for index in range(start, start + MAX_LINES_IN_A_ROW):
            if index == len(self.lines):
                if not (line := next_line(self.file)):
                    return
                self.lines.append(line.removesuffix("\n"))
            yield self.lines[index] + "\n"


def _unwrapped(cell: str) -> str:
    text = cell.strip()
    return text[1:-1].replace('""', '"') if len(text) > 1 and text[0] == text[-1] == '"' else cell
