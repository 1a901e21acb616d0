"""Which column holds which field."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from segue.formats.tabular.batches import TableError, Unrecognised

Row = tuple[int, list[str]]
"""A line number and its cells."""


@dataclass(frozen=True)
class Header:
    positions: dict[str, int]
    """The column of each field that the table has."""
    names: Sequence[str]
    """One for each column. In a table without a header they are empty."""
    line: int = 0
    """The data starts after this line."""

    def ignored(self) -> list[str]:
        used = self.positions.values()
        return [name.strip() for at, name in enumerate(self.names) if at not in used and name.strip()]


@dataclass(frozen=True)
class Layout:
    """The columns that one kind of table may have."""

    spellings: Mapping[str, str]
    """For each field its header names, the most certain first, in lower case and without punctuation."""
    required: tuple[str, ...]
    without_header: Callable[[list[Row]], Header | None] = field(default=lambda rows: None)
    check: Callable[[Header, list[Row]], None] = field(default=lambda header, rows: None)
    """Mends the header, or else raises, if the first rows show that it is about to be misread."""
    sheet: str | None = None
    """In a workbook that has a sheet with this in its name, no other is read."""

    def match(self, names: Sequence[str]) -> dict[str, int]:
        keys = [spelling_of(name) for name in names]
        positions: dict[str, int] = {}
        for name, spellings in self.spellings.items():
            for spelling in spellings.split():
                if spelling in keys and keys.index(spelling) not in positions.values():
                    positions[name] = keys.index(spelling)
                    break
        return positions

    def fits(self, names: Sequence[str]) -> bool:
        return self.match(names).keys() >= set(self.required)

    def named(self, names: Sequence[str], line: int = 0) -> Header:
        positions = self.match(names)
        if missing := [name for name in self.required if name not in positions]:
            found = ", ".join(repr(name[:40]) for name in names[:12])
            raise Unrecognised(f"No {missing[0]!r} column among {found}. Rename the one that holds it.")
        keys = [spelling_of(name) for name in names]
        if twice := [names[at] for at in positions.values() if keys.count(keys[at]) > 1]:
            raise TableError(f"Two columns are called {twice[0]!r}. Rename or delete one.")
        return Header(positions, names, line)

    def find(self, rows: list[Row]) -> Header:
        """The header among the first rows of a grid, below any titles and comments."""
        if not rows:
            raise Unrecognised("The file is empty.")

        def likeness(row: Row) -> tuple[bool, int]:
            return self.fits(row[1]), len(self.match(row[1]))

        line, names = max(rows, key=likeness)
        complete, _ = likeness((line, names))
        if not complete and (header := self.without_header(rows)):
            return header
        return self.named(names, line)


def spelling_of(name: str) -> str:
    """`Track ID`, `track_id` and `trackId` are one name. lastfmstats.com writes `Date#user`."""
    name = re.sub(r"(?i)(?<=^date)#.*", "", name[:100].strip())
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())
