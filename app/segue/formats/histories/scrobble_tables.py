"""Histories as tables: the CSV exporters for Last.fm and Libre.fm, and what people make of them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from segue.core.values import SKIP_UNDER_MS
from segue.formats.histories.fields import ListenError, optional_mbid, optional_name, play_time, required_name
from segue.formats.histories.listens import ParsedListen
from segue.formats.tabular.archives import begins_with
from segue.formats.tabular.cells import Cells, Dialect, read_count, read_name
from segue.formats.tabular.columns import read_columns
from segue.formats.tabular.dates import DateReader, join_clock
from segue.formats.tabular.headers import Header, Layout, Row

SPELLINGS = {
    "artist": "artist artistname mastermetadataalbumartistname",
    "title": "title trackname tracktitle mastermetadatatrackname track song name",
    "album": "album albumname releasename mastermetadataalbumalbumname",
    "mbid": "trackmbid recordingmbid mbid",
    "at": "uts timestamp listenedat playedat at ts endtime utctime datetime date time",
    "clock": "time",
    "ms_played": "msplayed",
}
DATE = re.compile(r"\d+[-/. ]+\w+[-/. ]+\d+.*|\d{9,13}")
CLOCK = re.compile(r"(1899-12-3[01] )?\d\d?:\d\d.*")


def read_table(path: Path, dialect: Dialect) -> Iterator[tuple[int, ParsedListen | ListenError | None]]:
    """Each row's line and outcome."""
    dates = DateReader(dialect.dates)
    # Some Libre.fm exports are UTF-7, in which this is the `#` of their first comment.
    encoding = dialect.encoding or ("utf-7" if begins_with(path, b"+ACM-") else None)
    for block in read_columns(path, LAYOUT, encoding):
        cells = Cells(block)
        for name in ("artist", "title"):
            read_name(cells, name)
        if "ms_played" in cells:
            read_count(cells, "ms_played")
        join_clock(cells)
        cells.put("at", dates.moments(cells, "at").dt.epoch("ms") / 1000)
        source = _source_of(cells.frame)
        for row in cells.frame.iter_rows(named=True):
            outcome: ParsedListen | ListenError | None
            try:
                outcome = _parse_row(row, source)
            except ListenError as error:
                outcome = error
            yield row["line"], outcome


def _source_of(frame: pl.DataFrame) -> str:
    service = "spotify-table" if "ms_played" in frame.columns else "lastfm"
    return f"{service}-minutes" if (frame["at"] % 60 == 0).all() else service


def _parse_row(row: dict[str, Any], source: str) -> ParsedListen | None:
    if row["fault"]:
        raise ListenError(row["fault"])
    at, ms_played = play_time(row["at"], "The time"), row.get("ms_played")
    if at is None or (ms_played is not None and ms_played < SKIP_UNDER_MS):
        return None
    return ParsedListen(
        at=at,
        artist=required_name(row["artist"], "artist"),
        title=required_name(row["title"], "title"),
        album=optional_name(row.get("album"), "album"),
        mbid=optional_mbid(row.get("mbid")),
        ms_played=ms_played,
        source=source,
    )


def _without_header(rows: list[Row]) -> Header | None:
    """lastfm-backup-cli writes date, time, artist, track. lastfm-to-csv writes artist, album, track, date."""
    body = [(line, cells) for line, cells in rows if len(cells) >= 4 and any(cells[1:])]

    def mostly(pattern: re.Pattern[str], at: int) -> bool:
        filled = [cells[at].strip()[:60] for _, cells in body if cells[at].strip()]
        return 2 * sum(pattern.fullmatch(cell) is not None for cell in filled) > len(filled)

    if mostly(DATE, 0) and mostly(CLOCK, 1):
        fields = ["at", "clock", "artist", "title"]
    elif mostly(DATE, 3) and not LAYOUT.match(body[0][1]).keys() >= {"artist", "title"}:
        fields = ["artist", "album", "title", "at"]
    else:
        return None
    return Header({name: at for at, name in enumerate(fields)}, [""] * 4, body[0][0] - 1)


LAYOUT = Layout(SPELLINGS, ("artist", "title", "at"), _without_header)
