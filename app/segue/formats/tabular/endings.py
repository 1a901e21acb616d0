"""The columns that say how long a play lasted and whether it was skipped, in play tables and histories."""

import re

import polars as pl

from segue.core.values import MAX_COUNT
from segue.formats.tabular.batches import TableError
from segue.formats.tabular.cells import FLAGS, Cells, as_seconds, read_count, read_flag
from segue.formats.tabular.headers import Header, Row, spelling_of

SPELLINGS = {
    "ms_played": "msplayed playedms playdurationmilliseconds playdurationms millisecondsplayed mslistened "
    "listenedms playms playtimems listeningtimems",
    "seconds_played": "secondsplayed playedseconds splayed playeds playdurations playdurationseconds "
    "secondslistened listenedseconds playseconds playtimeseconds listeningtime",
    "skipped": "skipped skip isskip isskipped wasskipped",
    "ending": "reasonend endreason endreasontype eventtype event action",
}
# As Spotify, Apple Music, portable players and event logs say it.
SKIP_ENDING = r"(?i)^(fwdbtn|s)$|skip"
ABOUT_SKIPS = re.compile("skip")
ABOUT_LENGTH = re.compile(
    r"(play|listen|heard|stream).*(duration|length|time$|sec|ms$|milli|minute|percent|pct|ratio)"
    r"|(duration|length|time|sec|ms|milli|minute|percent|pct).*(played|listened|heard|streamed)"
)
AMOUNT = re.compile(r"[\d.,:%]{1,8}")


def read_ending(cells: Cells) -> None:
    """Make `ms_played`, and `skipped`, which is true where the table marks a skip and otherwise null."""
    lengths, marks = [pl.lit(None, pl.Int64)], [pl.lit(False)]
    if "ms_played" in cells:
        read_count(cells, "ms_played")
        lengths.append(pl.col("ms_played"))
    if "seconds_played" in cells:
        text = cells.optional("seconds_played")
        seconds = as_seconds(text)
        # Deezer writes -1 for a song that did not start.
        wrong = text.is_not_null() & ~seconds.is_between(-1, MAX_COUNT / 1000).fill_null(False)
        cells.reject("seconds_played", wrong, "is not a number of seconds")
        cells.put("seconds_played", (1000 * seconds.clip(0)).round().cast(pl.Int64, strict=False))
        lengths.append(pl.col("seconds_played"))
    cells.put("ms_played", pl.coalesce(lengths))
    if "skipped" in cells:
        read_flag(cells, "skipped")
        marks.append(pl.col("skipped"))
    if "ending" in cells and not cells.frame["ending"].dtype.is_nested():
        # "Next" is also pressed near a song's end, so the time played decides where there is one.
        cells.put("ending", cells.text("ending"))
        marks.append(pl.col("ending").str.contains(SKIP_ENDING) & pl.col("ms_played").is_null())
    cells.put("skipped", pl.when(pl.any_horizontal(marks)).then(True))


def check_no_ending_is_lost(header: Header, rows: list[Row]) -> None:
    """Under a name that is not known, such a column would leave every skip to count as a play."""
    if header.positions.keys() & {"ms_played", "seconds_played", "skipped"}:
        return
    for at, name in enumerate(header.names):
        if at in header.positions.values():
            continue
        cells = [row[at].strip().lower() for _, row in rows if at < len(row) and row[at].strip()]
        if ABOUT_SKIPS.search(spelling_of(name)) and any(cell in FLAGS for cell in cells):
            raise TableError(f"If the column {name!r} marks skips, call it 'skipped'. If not, delete it.")
        if ABOUT_LENGTH.search(spelling_of(name)) and any(map(AMOUNT.fullmatch, cells)):
            raise TableError(
                f"If the column {name!r} says how long a play lasted, give that as 'ms_played' or "
                "'seconds_played'. If not, delete it."
            )
