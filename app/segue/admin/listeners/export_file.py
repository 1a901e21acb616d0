"""Reading a listener's export a record at a time, however its JSON has been laid out since."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import ijson

from segue.admin.listeners.erasing import PERSONAL_TABLES
from segue.admin.listeners.export import section_of
from segue.core.errors import Invalid
from segue.db.tables import users
from segue.formats.tabular.limits import MAX_RECORD_CHARS
from segue.formats.tabular.text import open_text

BLOCK_CHARS = 1 << 16
SECTIONS = {section_of(table) for table in PERSONAL_TABLES}
DEEPER = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
# The depth of a section's records.
RECORDS = 2


class ExportFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path, self._encoding = path, encoding

    def is_export(self) -> bool:
        """Whether it begins as an object that has a list of records, and only an export's names."""
        names = set()
        with suppress(ijson.JSONError):
            for prefix, event, value in ijson.parse(next(self._blocks(), b"")):
                if (prefix, event) == ("", "map_key"):
                    names.add(value)
                if prefix in SECTIONS and event == "start_array":
                    return names <= {"user", *users.c.keys(), *SECTIONS}
        return False

    def check(self, on_progress: Callable[[], None]) -> None:
        """Refuse a file that is cut short, or that has a record too large to hold."""
        depth = size = 0

        def counted() -> Iterator[bytes]:
            nonlocal size
            for block in self._blocks():
                if (size := size + len(block)) > MAX_RECORD_CHARS:
                    raise Invalid(f"A record of this export is over {MAX_RECORD_CHARS:,} characters long.")
                on_progress()
                yield block

        try:
            for event, _ in ijson.basic_parse(ijson.from_iter(counted()), use_float=True):
                if (depth := depth + DEEPER.get(event, 0)) <= RECORDS:
                    size = 0
        except ijson.JSONError as error:
            raise Invalid("This export of a listener is cut short or damaged. Download it again.") from error

    def records(self, section: str) -> Iterator[Any]:
        yield from ijson.items(ijson.from_iter(self._blocks()), f"{section}.item", use_float=True)

    def _blocks(self) -> Iterator[bytes]:
        with open_text(self._path, self._encoding) as file:
            yield from (text.encode() for text in iter(partial(file.read, BLOCK_CHARS), ""))
