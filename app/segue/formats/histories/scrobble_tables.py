"""Histories as tables: the exporters for Last.fm and Libre.fm, Deezer's workbook, and people's own."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from segue.core.values import MAX_DURATION_S
from segue.formats.histories import spotify
from segue.formats.histories.fields import BETWEEN_ARTISTS, ListenError, optional_mbid, outcome_of, play_time
from segue.formats.histories.listens import Note, Outcome, ParsedListen, Private
from segue.formats.tabular import endings
from segue.formats.tabular.archives import begins_with
from segue.formats.tabular.cells import Cells, Dialect, as_number, as_seconds, read_flag, read_name
from segue.formats.tabular.columns import read_columns
from segue.formats.tabular.dates import DateReader, join_clock
from segue.formats.tabular.headers import Header, Layout, Row

SPELLINGS = {
    "artist": "artist artistname mastermetadataalbumartistname artists artistnames",
    "title": "title trackname tracktitle songtitle songname contentname mastermetadatatrackname "
    "track song name",
    "album": "album albumname albumtitle releasename mastermetadataalbumalbumname",
    "mbid": "trackmbid recordingmbid mbid musicbrainztrackid",
    "at": "uts timestamp listenedat playedat at ts endtime utctime eventstarttimestamp datetime dateplayed "
    "date time",
    "clock": "time",
    **endings.SPELLINGS,
    # Portable players rate each play L or S.
    "ending": endings.SPELLINGS["ending"] + " rating",
    "duration_s": "durations durationseconds tracklength trackduration duration length",
    "duration_ms": "durationms trackdurationms lengthms mediadurationinmilliseconds",
    "private": "incognitomode privatesession",
    "offline": "offline",
    "offline_timestamp": "offlinetimestamp",
}
DATE = re.compile(r"\d+[-/. ]+\w+[-/. ]+\d+.*|\d{9,13}")
CLOCK = re.compile(r"(1899-12-3[01] )?\d\d?:\d\d.*")


def read_table(path: Path, dialect: Dialect) -> Iterator[tuple[int, Outcome]]:
    """Each row's line and outcome."""
    dates = DateReader(dialect.dates)
    # Some Libre.fm exports are UTF-7, in which this is the `#` of their first comment.
    encoding = dialect.encoding or ("utf-7" if begins_with(path, b"+ACM-") else None)
    for block in read_columns(path, LAYOUT, encoding):
        cells = Cells(block)
        _join_artists(cells)
        for name, read in READERS.items():
            if name in cells:
                read(cells, name)
        endings.read_ending(cells)
        join_clock(cells)
        cells.put("at", dates.moments(cells, "at").dt.epoch("ms") / 1000)
        source = _source_of(cells)
        yield from ((0, Note(text)) for text in cells.notes)
        for row in cells.frame.iter_rows(named=True):
            yield row["line"], outcome_of(_parse_row, row, source)


def _join_artists(cells: Cells) -> None:
    """Parquet and JSON can hold a list of them."""
    artists = cells.frame["artist"]
    if artists.dtype == pl.List(pl.String):
        cells.put("artist", artists.list.join(BETWEEN_ARTISTS))
    elif artists.dtype == pl.String and artists.str.starts_with('["').any():
        names = artists.str.extract(r'^\["(.*)"\]$').str.replace_all(r'", ?"', BETWEEN_ARTISTS)
        cells.put("artist", names.str.replace_all(r"\"", '"', literal=True).fill_null(artists))


def _read_length(cells: Cells, name: str) -> None:
    """The song's length only helps to match it, so one that cannot be read is left out."""
    text = cells.optional(name)
    seconds = as_seconds(text) if name == "duration_s" else as_number(text) / 1000
    cells.put("duration_s", pl.when(seconds.is_between(0, MAX_DURATION_S, "right")).then(seconds))
    if not {"ms_played", "seconds_played"} & set(cells.block.frame.columns):
        cells.notes.append(
            "The duration was taken for the song's. If it is how long the play lasted, call its column "
            "'ms_played' or 'seconds_played'."
        )


def _source_of(cells: Cells) -> str:
    """These names are stored, and tell a repeat from a new listen, so they must not change."""
    given = cells.block.frame.columns
    service = "spotify-table" if "ms_played" in given else "table" if "seconds_played" in given else "lastfm"
    return f"{service}-minutes" if (cells.frame["at"] % 60 == 0).all() else service


def _parse_row(row: dict[str, Any], source: str) -> Outcome:
    if row["fault"]:
        raise ListenError(row["fault"])
    if "offline_timestamp" in row:
        return _parse_spotify_row(row, source)
    if row.get("private"):
        return Private()
    if (at := play_time(row["at"], "The time")) is None:
        return None
    for name in ("artist", "title"):
        if row[name] is None:
            raise ListenError(f"{name} is missing or empty.")
    return ParsedListen(
        at=at,
        artist=row["artist"],
        title=row["title"],
        album=row.get("album"),
        mbid=optional_mbid(row.get("mbid")),
        ms_played=row["ms_played"],
        duration_s=row.get("duration_s"),
        skipped=row["skipped"],
        source=source,
    )


def _parse_spotify_row(row: dict[str, Any], source: str) -> Outcome:
    """An extended history that was converted to a table reads as it did before."""
    record = row | {"incognito_mode": row.get("private"), "reason_end": row.get("ending")}
    return replace(spotify.AS_TABLE, source=source).parse(record)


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


READERS: dict[str, Callable[[Cells, str], None]] = {
    "artist": read_name,
    "title": read_name,
    "album": read_name,
    "private": read_flag,
    "offline": read_flag,
    "duration_s": _read_length,
    "duration_ms": _read_length,
}
# Deezer's workbook also has a sheet of favourite songs, with their dates.
LAYOUT = Layout(
    SPELLINGS, ("artist", "title", "at"), _without_header, endings.check_no_ending_is_lost, "listeningHistory"
)
