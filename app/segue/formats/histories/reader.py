"""Any export, zipped or not, recognised by its content."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import Any

from segue.formats.histories import (
    apple,
    lastfm,
    listenbrainz,
    maloja,
    rockbox,
    scrobble_tables,
    spotify,
    youtube,
)
from segue.formats.histories.fields import ListenError, outcome_of, part
from segue.formats.histories.listens import Outcome
from segue.formats.tabular.archives import is_packed, is_workbook, is_zip, member_names, unpacked, unzipped
from segue.formats.tabular.batches import TableError, Unrecognised
from segue.formats.tabular.cells import DETECT, Dialect
from segue.formats.tabular.columns import check_row_count, is_parquet, peek
from segue.formats.tabular.dates import DateReader
from segue.formats.tabular.delimited import find_separator
from segue.formats.tabular.documents import Unreadable, is_json, read_values
from segue.formats.tabular.headers import Layout
from segue.formats.tabular.text import open_text

RECORDS_TO_RECOGNISE = 100
NOT_A_HISTORY = (
    "This is not a listening history: a music service's export, or a table of artist, title and time."
)

Parser = Callable[[dict[str, Any]], Outcome]
Outcomes = Iterator[tuple[int, Outcome]]


@dataclass(slots=True)
class Entry:
    """What became of one record."""

    outcome: Outcome
    line: int
    file: str | None
    """The member of a zip."""


def read_history(path: Path, *, dialect: Dialect = DETECT) -> Iterator[Entry]:
    for count, entry in enumerate(_read_export(path, dialect), 1):
        check_row_count(count)
        yield entry


def _read_export(path: Path, dialect: Dialect) -> Iterator[Entry]:
    if not is_zip(path) or is_workbook(path):
        with unpacked(path) as plain:
            yield from (Entry(outcome, line, None) for line, outcome in _read_file(plain, dialect))
    elif inner := _named(member_names(path), "Apple_Media_Services.zip"):
        with unzipped(path, inner) as media_services:
            yield from _read_zip(media_services, dialect)
    else:
        yield from _read_zip(path, dialect)


def _named(names: list[str], ending: str) -> str | None:
    return next((name for name in names if name.endswith(ending)), None)


def _read_zip(path: Path, dialect: Dialect) -> Iterator[Entry]:
    """Exports also hold playlists, account details and the like, which are passed over."""
    # Spotify's music videos have the same keys as its songs, so only the name tells this file apart.
    names = [name for name in member_names(path) if "History_Video" not in PurePosixPath(name).name]
    # Apple tells of the same plays in several files.
    activity, daily = (
        _named(names, "Apple Music Play Activity.csv"),
        _named(names, "History Daily Tracks.csv"),
    )
    if best := activity or daily:
        names = [best]
    recognised = False
    for name in names:
        line = 0
        try:
            with unzipped(path, name) as member, unzipped(path, daily) if daily else nullcontext() as beside:
                for line, outcome in _read_file(member, dialect, beside):
                    yield Entry(outcome, line, name)
        except Unrecognised:
            continue
        except TableError as error:
            yield Entry(ListenError(str(error)), line + 1, name)
        recognised = True
    if not recognised:
        raise Unrecognised(f"{NOT_A_HISTORY} None of the files in the zip holds one.")


def _read_file(path: Path, dialect: Dialect, daily_tracks: Path | None = None) -> Outcomes:
    if is_packed(path):
        raise TableError("An archive inside an archive is not opened. Import it by itself.")
    try:
        if is_workbook(path) or is_parquet(path):
            yield from scrobble_tables.read_table(path, dialect)
        else:
            yield from _read_text(path, dialect, daily_tracks)
    except Unrecognised as error:
        raise Unrecognised(f"{NOT_A_HISTORY} {error}") from error


def _read_text(path: Path, dialect: Dialect, daily_tracks: Path | None) -> Outcomes:
    table = scrobble_tables.read_table(path, dialect)
    with open_text(path, dialect.encoding) as file:
        sample = peek(file)
        if is_json(sample):
            inside = maloja.BEFORE_SCROBBLES if maloja.BEFORE_SCROBBLES.match(sample) else None
            yield from _read_records(read_values(file, inside), table)
        elif rockbox.START.search(sample):
            yield from rockbox.read_log(file)
        elif youtube.ACTIVITY_START in sample:
            yield from youtube.read_page(file, DateReader(dialect.dates))
        elif _has_header(sample, apple.ACTIVITY):
            yield from apple.read_activity(path, dialect, daily_tracks)
        elif _has_header(sample, apple.DAILY_TRACKS):
            yield from apple.read_daily_tracks(path, dialect)
        else:
            yield from table


def _has_header(sample: str, layout: Layout) -> bool:
    separator = find_separator(sample)
    return any(layout.fits(line.split(separator)) for line in sample.split("\n", 10)[:10])


def _read_records(values: Iterator[tuple[int, Any]], as_table: Outcomes) -> Outcomes:
    records = ((line, record) for line, value in values for record in _records_in(value))
    first = list(islice(records, RECORDS_TO_RECOGNISE))
    objects = [record for _, record in first if isinstance(record, dict)]
    if usual := next(filter(None, map(_parser_for, objects)), None):
        for line, record in chain(first, records):
            if isinstance(record, dict):
                yield line, outcome_of(_parser_for(record) or usual, record)
            else:
                detail = record.detail if isinstance(record, Unreadable) else "Expected an object."
                yield line, ListenError(detail)
    elif any(scrobble_tables.LAYOUT.fits(list(record)) for record in objects):
        yield from as_table
    elif broken := next(((line, record) for line, record in first if isinstance(record, Unreadable)), None):
        raise TableError(f"Line {broken[0]}: {broken[1].detail}")
    elif first:
        raise Unrecognised("Its JSON records have other keys.")


def _records_in(value: Any) -> list[Any]:
    """The records on a page saved from an API, or else the value itself."""
    if not isinstance(value, dict) or "time" in value:
        return [value]
    for records in (part(value, "payload").get("listens"), value.get("scrobbles")):
        if isinstance(records, list):
            return records
    tracks = lastfm.tracks_of(value)
    return [value] if tracks is None else tracks


def _parser_for(record: dict[str, Any]) -> Parser | None:
    # Feedback and pins in a ListenBrainz zip have track_metadata too.
    if "listened_at" in record and "track_metadata" in record:
        return listenbrainz.parse_listen
    if "ts" in record and spotify.EXTENDED.title in record:
        return spotify.EXTENDED.parse
    if "endTime" in record and "msPlayed" in record:
        return spotify.ACCOUNT_DATA.parse
    if part(record, "artist") and ("uts" in part(record, "date") or "nowplaying" in part(record, "@attr")):
        return lastfm.parse_track
    if "time" in record and "artists" in part(record, "track"):
        return maloja.parse_scrobble
    return youtube.parse_activity if youtube.is_activity(record) else None
