"""Apple Music's two logs, from privacy.apple.com: the Play Activity, and the Play History Daily Tracks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from segue.core.units import DAY_S
from segue.formats.histories.fields import ListenError, outcome_of, play_time
from segue.formats.histories.listens import Outcome, ParsedListen
from segue.formats.tabular.cells import Cells, Dialect, read_count, read_name
from segue.formats.tabular.columns import read_columns
from segue.formats.tabular.dates import DateReader
from segue.formats.tabular.headers import Layout

ACTIVITY = Layout(
    {
        "title": "songname contentname",
        "at": "eventstarttimestamp",
        "artist": "artistname",
        "page_artist": "containerartistname",
        "album": "albumname",
        "ended_at": "eventendtimestamp",
        "event": "eventtype",
        "reason": "endreasontype",
        "media": "mediatype",
        "ms_played": "playdurationmilliseconds",
        "length_ms": "mediadurationinmilliseconds",
    },
    ("title", "at", "ms_played"),
)
DAILY_TRACKS = Layout(
    {
        "description": "trackdescription",
        "at": "dateplayed",
        "hours": "hours",
        "media": "mediatype",
        "plays": "playcount",
        "skips": "skipcount",
    },
    ("description", "at"),
)
# After these, the next row of the same song goes on with the same listen.
INTERRUPTIONS = ["PLAYBACK_MANUALLY_PAUSED", "PLAYBACK_SUSPENDED", "SCRUB_BEGIN"]
DASH = re.compile(" [-–—] ")
LONGEST_PAUSE_S = 3600
MOST_PLAYS_A_DAY = 3000
NO_ARTIST = (
    "Apple names no artist here. Import the whole zip, or its Play History Daily Tracks, which has them."
)

Artists = Mapping[str, Mapping[str, set[int]]]
"""By title, each artist of a song so called, with the days on which it was played."""


def read_activity(
    path: Path, dialect: Dialect, daily_tracks: Path | None = None
) -> Iterator[tuple[int, Outcome]]:
    """Each pause and each seek ends a row, so rows are joined into listens. They come in no order."""
    artists = _artists_by_title(daily_tracks, dialect) if daily_tracks else {}
    pieces = []
    for cells in _read(path, ACTIVITY, dialect, "ended_at"):
        for name in ("title", "artist", "page_artist", "album"):
            read_name(cells, name)
        for name in ("ms_played", "length_ms"):
            # A seek backwards can be logged as a negative time.
            cells.put(name, cells.optional(name).str.replace(r"^-.*", "0"))
            read_count(cells, name)
        cells.put("at", pl.coalesce("at", pl.col("ended_at") - pl.col("ms_played") / 1000))
        heard = pl.all_horizontal(
            pl.col("title", "at").is_not_null(),
            pl.col("event").is_null() | pl.col("event").is_in(["", "PLAY_END"]),
            pl.col("media").ne_missing("VIDEO"),
            # Such a row measures the span that a seek jumped over.
            pl.col("reason").ne_missing("SCRUB_END"),
        )
        for line, fault in cells.frame.filter(~heard | pl.col("fault").is_not_null())["line", "fault"].rows():
            yield line, ListenError(fault) if fault else None
        pieces.append(cells.frame.filter(heard, pl.col("fault").is_null()))
    for row in _joined(pl.concat(pieces)).iter_rows(named=True):
        yield row["line"], outcome_of(_parse_play, row, artists)


def read_daily_tracks(path: Path, dialect: Dialect) -> Iterator[tuple[int, Outcome]]:
    """A row counts a song's plays in a day. They are spread over its hours, a second apart."""
    taken = Counter[tuple[str, float]]()
    for row in _daily_rows(path, dialect):
        names = DASH.split(row["description"] or "", 1)
        plays, skips = 1 if row["plays"] is None else row["plays"], row["skips"] or 0
        if row["fault"]:
            yield row["line"], ListenError(row["fault"])
        elif names[0] in ("", "N/A") or not (row["at"] and plays + skips) or row["media"] == "VIDEO":
            yield row["line"], None
        elif len(names) < 2:
            yield row["line"], ListenError("The Track Description is not 'Artist - Title'.")
        else:
            artist, title = names
            hours = [int(hour) % 24 for hour in re.findall(r"\d\d?", row["hours"] or "")] or [12]
            for number in range(plays + skips):
                hour = row["at"] + 3600 * hours[number % len(hours)]
                at = hour + taken[row["description"], hour]
                taken[row["description"], hour] += 1
                yield (
                    row["line"],
                    ParsedListen(at, artist, title, "apple-music-daily", skipped=number >= plays),
                )


def _read(path: Path, layout: Layout, dialect: Dialect, *other_times: str) -> Iterator[Cells]:
    """With every column of the layout, as each year's export has others, and times in Unix seconds."""
    dates = DateReader(dialect.dates)
    for block in read_columns(path, layout, dialect.encoding):
        cells = Cells(block)
        for name in layout.spellings:
            if name not in cells:
                cells.put(name, pl.lit(None, pl.String))
        for name in ("at", *other_times):
            cells.put(name, dates.moments(cells, name).dt.epoch("ms") / 1000)
        yield cells


def _daily_rows(path: Path, dialect: Dialect) -> Iterator[dict[str, Any]]:
    for cells in _read(path, DAILY_TRACKS, dialect):
        read_name(cells, "description")
        for name in ("plays", "skips"):
            read_count(cells, name)
            cells.reject(name, pl.col(name) > MOST_PLAYS_A_DAY, "is more than fit in a day")
        yield from cells.frame.iter_rows(named=True)


def _artists_by_title(daily_tracks: Path, dialect: Dialect) -> Artists:
    artists: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for row in _daily_rows(daily_tracks, dialect):
        # Either name may hold a dash of its own.
        words = DASH.split(row["description"] or "", 5)
        for cut in range(1, len(words)):
            artists[" - ".join(words[cut:])][" - ".join(words[:cut])].add(int((row["at"] or 0) // DAY_S))
    return artists


def _joined(pieces: pl.DataFrame) -> pl.DataFrame:
    song = pl.struct("title", "artist", "album")
    goes_on = (
        (song == song.shift())
        & pl.col("reason").shift().is_in(INTERRUPTIONS)
        & (pl.col("at").diff() < LONGEST_PAUSE_S)
    )
    return (
        pieces.sort("title", "artist", "album", "at", "ms_played")
        .group_by(listen=(~goes_on.fill_null(False)).cum_sum(), maintain_order=True)
        .agg(
            pl.col("line", "at", "title", "artist", "page_artist", "album", "length_ms").first(),
            pl.col("ms_played").sum(),
        )
        .sort("at", "line")
    )


def _parse_play(row: dict[str, Any], artists: Artists) -> ParsedListen | None:
    at, ms_played = play_time(row["at"], "The time"), row["ms_played"]
    if at is None or not ms_played:
        return None
    named = artists.get(row["title"], {})
    that_day = [artist for artist, days in named.items() if at // DAY_S in days]
    likely = that_day or list(named)
    if not (artist := row["artist"] or (likely[0] if len(likely) == 1 else row["page_artist"])):
        raise ListenError(NO_ARTIST)
    return ParsedListen(
        at=at,
        artist=artist,
        title=row["title"],
        album=row["album"],
        ms_played=ms_played,
        duration_s=row["length_ms"] / 1000 if row["length_ms"] else None,
        source="apple-music",
    )
