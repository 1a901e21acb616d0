"""The `.scrobbler.log` of Rockbox and other portable players."""

import re
from collections.abc import Iterator
from io import TextIOWrapper

from segue.formats.histories.fields import (
    ListenError,
    optional_amount,
    optional_mbid,
    optional_name,
    outcome_of,
    play_time,
    required_name,
)
from segue.formats.histories.listens import Note, Outcome, ParsedListen
from segue.formats.tabular.delimited import next_line

START = re.compile(r"^#AUDIOSCROBBLER/", re.MULTILINE)
# An artist's name may begin with # too.
COMMENT = re.compile(r"#ARTIST\t|#[^\t]*\s*$")
NO_TAG = "<Untagged>"


def read_log(file: TextIOWrapper) -> Iterator[tuple[int, Outcome]]:
    for number, line in enumerate(iter(lambda: next_line(file), ""), 1):
        if line.startswith("#TZ/UNKNOWN"):
            yield number, Note("The player did not know its time zone, so its times were taken as UTC.")
        elif line.strip() and not COMMENT.match(line):
            yield number, outcome_of(_parse_line, [cell.strip() for cell in line.split("\t")])


def _parse_line(cells: list[str]) -> ParsedListen | None:
    """None for a file without tags, and from a player without a clock."""
    if len(cells) < 7 or cells[5].upper() not in ("L", "S"):
        raise ListenError("Expected artist, album, title, track, length, L or S, and time, between tabs.")
    artist, album, title, _, length, rating, time, *rest = cells
    at = play_time(time, "The time")
    if at is None or artist == NO_TAG:
        return None
    return ParsedListen(
        at=at,
        artist=required_name(artist, "artist"),
        title=required_name(title, "title"),
        album=optional_name(None if album == NO_TAG else album, "album"),
        mbid=optional_mbid(rest[0]) if rest else None,
        duration_s=optional_amount(length) or None,
        skipped=rating.upper() == "S",
        source="rockbox",
    )
