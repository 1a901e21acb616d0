"""Any export, zipped or not, recognised by its content."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import Any

from segue.formats.histories import lastfm, listenbrainz, spotify
from segue.formats.histories.fields import ListenError, part
from segue.formats.histories.listens import ParsedListen
from segue.formats.histories.scrobble_tables import read_table
from segue.formats.tabular.archives import is_packed, is_workbook, is_zip, member_names, unpacked, unzipped
from segue.formats.tabular.batches import TableError, Unrecognised
from segue.formats.tabular.cells import DETECT, Dialect
from segue.formats.tabular.columns import check_row_count, peek
from segue.formats.tabular.documents import Unreadable, is_json, read_values
from segue.formats.tabular.text import open_text

RECORDS_TO_RECOGNISE = 100
NOT_A_HISTORY = "This is not a Last.fm, Libre.fm, Spotify or ListenBrainz listening history."

Parser = Callable[[dict[str, Any]], ParsedListen | None]
Outcome = ParsedListen | ListenError | None


@dataclass(frozen=True, slots=True)
class Entry:
    """What became of one record."""

    outcome: Outcome
    """None for a record that is rightly no listen, such as a podcast or a short play."""
    line: int
    file: str | None
    """The member of a zip."""


def read_history(path: Path, *, dialect: Dialect = DETECT) -> Iterator[Entry]:
    for count, entry in enumerate(_read_export(path, dialect), 1):
        check_row_count(count)
        yield entry


def _read_export(path: Path, dialect: Dialect) -> Iterator[Entry]:
    if is_zip(path) and not is_workbook(path):
        yield from _read_zip(path, dialect)
        return
    with unpacked(path) as plain:
        yield from (Entry(outcome, line, None) for line, outcome in _read_file(plain, dialect))


def _read_zip(path: Path, dialect: Dialect) -> Iterator[Entry]:
    """Exports also hold playlists, account details and the like, which are passed over."""
    # Music videos have the same keys as songs, so only the name tells this file apart.
    names = [name for name in member_names(path) if "History_Video" not in PurePosixPath(name).name]
    recognised = False
    for name in names:
        line = 0
        try:
            with unzipped(path, name) as member:
                for line, outcome in _read_file(member, dialect):
                    yield Entry(outcome, line, name)
        except Unrecognised:
            continue
        except TableError as error:
            yield Entry(ListenError(str(error)), line + 1, name)
        recognised = True
    if not recognised:
        raise Unrecognised(f"{NOT_A_HISTORY} None of the files in the zip holds one.")


def _read_file(path: Path, dialect: Dialect) -> Iterator[tuple[int, Outcome]]:
    if is_packed(path):
        raise TableError("An archive inside an archive is not opened. Import it by itself.")
    with open_text(path, dialect.encoding) as file:
        if is_json(peek(file)):
            yield from _read_records(read_values(file))
            return
    try:
        yield from read_table(path, dialect)
    except Unrecognised as error:
        raise Unrecognised(f"{NOT_A_HISTORY} {error}") from error


def _read_records(values: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Outcome]]:
    records = ((line, record) for line, value in values for record in _records_in(value))
    first = list(islice(records, RECORDS_TO_RECOGNISE))
    usual = next(filter(None, (_parser_for(record) for _, record in first)), None)
    if usual is None:
        if broken := next(((line, record) for line, record in first if isinstance(record, Unreadable)), None):
            raise TableError(f"Line {broken[0]}: {broken[1].detail}")
        if first:
            raise Unrecognised(f"{NOT_A_HISTORY} Its JSON records have other keys.")
        return
    for line, record in chain(first, records):
        outcome: Outcome
        try:
            if not isinstance(record, dict):
                raise ListenError(record.detail if isinstance(record, Unreadable) else "Expected an object.")
            outcome = (_parser_for(record) or usual)(record)
        except ListenError as error:
            outcome = error
        yield line, outcome


def _records_in(value: Any) -> list[Any]:
    """The records on a page saved from an API, or else the value itself."""
    if not isinstance(value, dict):
        return [value]
    if isinstance(listens := part(value, "payload").get("listens"), list):
        return listens
    tracks = lastfm.tracks_of(value)
    return [value] if tracks is None else tracks


def _parser_for(record: Any) -> Parser | None:
    if not isinstance(record, dict):
        return None
    # Feedback and pins in a ListenBrainz zip have track_metadata too.
    if "listened_at" in record and "track_metadata" in record:
        return listenbrainz.parse_listen
    if "ts" in record and spotify.EXTENDED.title in record:
        return spotify.EXTENDED.parse
    if "endTime" in record and "msPlayed" in record:
        return spotify.ACCOUNT_DATA.parse
    if part(record, "artist") and ("uts" in part(record, "date") or "nowplaying" in part(record, "@attr")):
        return lastfm.parse_track
    return None
