"""JSON Lines and JSON arrays as one stream of values, in bounded memory."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import TextIOWrapper
from typing import Any

from segue.formats.tabular import limits
from segue.formats.tabular.batches import TableError

READ_CHARS = 1 << 16
MAX_INDENT = 16
# Brackets and commas between values are stepped over, which makes an array read like JSON Lines.
BETWEEN_VALUES = re.compile(r"[\s,\[\]]*")
JSON_START = re.compile(r'\s*(?:(?://|#|```).*\n\s*)*(?:\[\s*)*(?:\{\s*["}]|\]\s*$)')
TOO_DEEP = f"The JSON is nested more than {limits.MAX_NESTING} levels deep."


@dataclass(frozen=True)
class Unreadable:
    detail: str


def is_json(sample: str) -> bool:
    """By its start or, should that be the one broken line, by most of its lines."""
    return JSON_START.match(sample) is not None or 2 * sample.count('\n{"') >= sample.count("\n") > 0


def read_values(file: TextIOWrapper, inside: re.Pattern[str] | None = None) -> Iterator[tuple[int, Any]]:
    """Each top-level value or array item with the line it starts on. A broken one is an `Unreadable`.

    `inside` matches the file's start, up to an array in an object. Only that array's items are then read.
    """
    window, decoder, open_arrays = _Window(file), json.JSONDecoder(), 0
    indent = 0
    if inside:
        window.extend()
        window.skip(inside)
    while True:
        gap = window.skip(BETWEEN_VALUES)
        open_arrays += gap.count("[") - gap.count("]")
        if inside and "]" in gap and open_arrays <= 0:
            return
        if open_arrays > limits.MAX_NESTING:
            raise TableError(TOO_DEEP)
        indent = len(gap.rpartition("\n")[2]) + (0 if "\n" in gap else indent)
        if window.start == len(window.text):
            if window.extend():
                continue
            if open_arrays > 0:
                yield window.line, Unreadable("The file ends in the middle of an array, so it is incomplete.")
            return
        try:
            value, end = decoder.raw_decode(window.text, window.start)
        except (ValueError, RecursionError) as error:
            at_edge = isinstance(error, json.JSONDecodeError) and window.text.find("\n", error.pos) < 0
            if at_edge and window.extend():
                continue
            yield window.line, Unreadable(_explain(error))
            # The next record starts a line, no further in than this one did.
            if not window.skip_to(re.compile(rf"\n[ \t]{{0,{min(indent, MAX_INDENT)}}}\{{")):
                return
        else:
            brackets = sum(window.text.count(bracket, window.start, end) for bracket in "[{")
            too_deep = brackets > limits.MAX_NESTING and _deeper_than(value, limits.MAX_NESTING)
            yield window.line, Unreadable(TOO_DEEP) if too_deep else value
            window.move_to(end)


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return TOO_DEEP
    cause = error.msg if isinstance(error, json.JSONDecodeError) else "a number is too long"
    return f"Not valid JSON ({cause}). Nothing is read from here to the next line that starts a record."


def _deeper_than(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_deeper_than(item, levels - 1) for item in items)


class _Window:
    """The unread part of a file, from `start`, which is on `line`."""

    def __init__(self, file: TextIOWrapper) -> None:
        self.file, self.text, self.start, self.line = file, "", 0, 1

    def extend(self) -> bool:
        unread = len(self.text) - self.start
        if unread > limits.MAX_RECORD_CHARS:
            raise TableError(
                f"The JSON record on line {self.line} is broken, "
                f"or longer than {limits.MAX_RECORD_CHARS:,} characters."
            )
        more = self.file.read(max(READ_CHARS, unread))
        self.text, self.start = self.text[self.start :] + more, 0
        return bool(more)

    def move_to(self, position: int) -> None:
        self.line += self.text.count("\n", self.start, position)
        self.start = position

    def skip(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.start)
        skipped = match[0] if match else ""
        self.move_to(self.start + len(skipped))
        return skipped

    def skip_to(self, marker: re.Pattern[str]) -> bool:
        while not (found := marker.search(self.text, self.start)):
            self.move_to(max(self.start, len(self.text) - MAX_INDENT - 1))
            if not self.extend():
                return False
        self.move_to(found.start())
        return True
