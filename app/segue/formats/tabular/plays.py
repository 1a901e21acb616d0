"""Play tables: user, song, and optionally a count or a time."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from segue.formats.tabular import endings
from segue.formats.tabular.batches import Batch, TableError, Unrecognised
from segue.formats.tabular.cells import DETECT, Cells, Dialect, read_count, read_id
from segue.formats.tabular.columns import read_columns
from segue.formats.tabular.dates import MOMENT, DateReader, join_clock, read_play_times
from segue.formats.tabular.headers import Header, Layout, Row

SPELLINGS = {
    "user": "userid listenerid uid user listener username customerid accountid memberid",
    "song": "songid trackid itemid sid song track item recordingid mediaid",
    "plays": "plays playcount playcounts count listencount listens numplays numberofplays timesplayed "
    "totalplays streams scrobbles cnt weight",
    "at": "at playedat listenedat timestamp uts ts datetime playtime playdate dateplayed date when time "
    "createdat eventtime",
    "clock": "time timeofday",
    **endings.SPELLINGS,
}
COUNT = re.compile(r"[-+]?(\d{1,8}|\d{1,3}([,. ]\d{3})+)([.,]\d+)?([eE][-+]?0?\d)?")
TIME = re.compile(
    r"\d{9,19}(\.\d+)?|\d\.\d+[eE]\+?(09|1\d)|(19|20)\d\d[01]\d[0-3]\d"
    r"|\d+[-/.]\d\d?[-/.]\d+.*|(?=.*\d{4})(?=.*[A-Za-z]{3}).* .*"
)


def read_plays(path: Path, *, dialect: Dialect = DETECT) -> Iterator[Batch]:
    """Rows of `user`, `song`, `plays`, `at`, `ms_played` and `skipped`, which is true or null.

    A row with a time is one listen. A row with a count has no time, and a row with neither counts 1.
    """
    dates = DateReader(dialect.dates)
    for block in read_columns(path, LAYOUT, dialect.encoding):
        cells = Cells(block)
        read_id(cells, "user")
        read_id(cells, "song")
        given = [name for name in ("plays", "at") if name in cells]
        if "plays" in cells:
            read_count(cells, "plays")
        else:
            cells.put("plays", pl.lit(None, pl.Int64))
        # Beside a count of several plays, these are totals.
        for name in endings.SPELLINGS:
            if name in cells:
                cells.put(name, pl.when(pl.col("plays").fill_null(1) == 1).then(name))
        endings.read_ending(cells)
        _read_times(cells, dates)
        if given:
            cells.reject(given[0], pl.col("plays").is_null() & pl.col("at").is_null(), "is empty")
        cells.put("ms_played", pl.when(pl.col("plays").is_null()).then("ms_played"))

        cells.put("plays", pl.col("plays").fill_null(1))
        yield cells.batch("user", "song", "plays", "at", "ms_played", "skipped")


def _read_times(cells: Cells, dates: DateReader) -> None:
    if "at" not in cells:
        cells.put("at", pl.lit(None, MOMENT))
        return
    join_clock(cells)
    # Beside a count, a time is that of the last play or of a report, not of every play.
    cells.put("at", pl.when(pl.col("plays").is_null()).then("at"))
    read_play_times(cells, "at", dates)


def _kind(rows: list[Row], at: int) -> str | None:
    """What most cells of a column hold: `plays`, `at`, or neither."""
    cells = [row[at].strip()[:60] for _, row in rows if at < len(row) and row[at].strip()]
    times = sum(TIME.fullmatch(cell) is not None for cell in cells)
    counts = sum(COUNT.fullmatch(cell) is not None and not TIME.fullmatch(cell) for cell in cells)
    if not cells or 3 * max(counts, times) < len(cells):
        return None
    return "plays" if counts >= times else "at"


def _without_header(rows: list[Row]) -> Header | None:
    """User and song come first. What follows is told by its looks."""
    filled = [(line, _trimmed(cells)) for line, cells in rows]
    widths = Counter(len(cells) for _, cells in filled if len(cells) > 1 and not cells[0].startswith("# "))
    if not widths:
        return None
    width = max(widths, key=lambda size: (widths[size], size))
    # Titles and comments above the table have one cell, or a mark.
    body = [row for row in filled if len(row[1]) > 1 and not row[1][0].startswith("# ")]
    first_line, first = body[0]
    if LAYOUT.match(first) and not any(_kind(body[:1], at) for at in range(2, width)):
        return None
    if width == 2 and _is_prose(body):
        raise Unrecognised("This reads like prose. If it is a table of plays, add the header user,song.")
    positions = {"user": 0, "song": 1}
    for at in range(2, width):
        kind = _kind(body, at)
        if kind is None or kind in positions:
            raise TableError(
                f"Cannot tell what column {at + 1} holds. Add a header that names the columns: "
                "user, song, and plays or at."
            )
        positions[kind] = at
    return Header(positions, [""] * width, first_line - 1)


def _is_prose(rows: list[Row]) -> bool:
    """A sentence with one comma has two cells as well."""
    texts = [",".join(cells).strip() for _, cells in rows]
    sentences = sum(
        (", " in text and (text.count(" ") > 1 or len(rows) == 1)) or (" " in text and text[-1] in ".!?")
        for text in texts
    )
    return 2 * sentences > len(rows)


def _trimmed(cells: list[str]) -> list[str]:
    last = max((at for at, cell in enumerate(cells) if cell.strip()), default=-1)
    return cells[: last + 1]


def _check_header(header: Header, rows: list[Row]) -> None:
    """Counts under an unknown name must not become one play each."""
    if "plays" in header.positions:
        return
    endings.check_no_ending_is_lost(header, rows)
    if "at" in header.positions:
        return
    for at, name in enumerate(header.names):
        is_index = re.fullmatch(r"|id|index|row|#|unnamed: 0", name.strip().lower()) and at == 0
        if at not in header.positions.values() and not is_index and (kind := _kind(rows, at)):
            holds = "play counts" if kind == "plays" else "play times"
            raise TableError(f"If the column {name!r} holds {holds}, call it {kind!r}. If not, delete it.")


LAYOUT = Layout(SPELLINGS, ("user", "song"), _without_header, _check_header)
