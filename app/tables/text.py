"""Text files, in whatever encoding they were saved."""

import json
import re
from functools import partial
from io import TextIOWrapper
from pathlib import Path

from charset_normalizer import from_bytes

from app.tables.batches import TableError, Unrecognised

SAMPLE_BYTES = 1 << 18
ALPHABETS = ["cp1250", "cp1251", "cp1253"]
EAST_ASIAN = ["cp932", "gb18030", "cp949", "big5"]
# In cp1252, Western names never have four accents in a row, ³ or Ž inside a word, or signs such as ƒ and ‰.
NOT_WESTERN = re.compile(
    rb"[\x80-\xff]{4}|[a-z][\xb3\xb9\xbe\xbf][a-z]|[a-z]\x8e|[\x81-\x83\x86-\x89\x8b\x8d\x8f\x90\x9d\x9f]"
)


def open_text(path: Path, encoding: str | None) -> TextIOWrapper:
    """Every kind of line end reads as a newline, and bytes that do not decode as U+FFFD."""
    encoding = encoding or _encoding_of(path)
    try:
        b"\0\0\0\0".decode(encoding, errors="replace")
    except (LookupError, ValueError) as error:
        raise TableError(f"There is no text encoding {encoding!r}. Try utf-8 or cp1252.") from error
    file = path.open(encoding=encoding, errors="replace")
    try:
        if file.read(1) != "\ufeff":
            file.seek(0)
    except UnicodeError as error:
        file.close()
        raise TableError(f"The file cannot be read as {encoding}: {error}.") from error
    return file


def _encoding_of(path: Path) -> str:
    """The detector is asked last: on a short list of names it takes UTF-8 for Korean, and è for č."""
    with path.open("rb") as file:
        start = file.read(1024)
    if (marked := json.detect_encoding(start)) != "utf-8":
        return marked
    if b"\0\0" in start:
        raise Unrecognised("The file is not text. Save it as CSV, JSON Lines, Parquet or .xlsx.")
    lines = _lines_beyond_ascii(path)
    if not lines and start.startswith(b"+ACM-"):
        # A comment sign, as some Libre.fm exports spell it.
        return "utf-7"
    # A few damaged lines in a UTF-8 file are rejected alone.
    if 2 * sum(line.decode(errors="ignore").encode() == line for line in lines) >= len(lines):
        return "utf-8"
    if 10 * sum(NOT_WESTERN.search(line) is not None for line in lines) < len(lines):
        return "cp1252"
    match = from_bytes(b"\n".join(lines), cp_isolation=ALPHABETS + EAST_ASIAN).best()
    if match is None or match.encoding not in ALPHABETS:
        raise Unrecognised(
            "The file is not UTF-8 text, and its encoding is unclear. Save it as UTF-8, or set `encoding`, "
            "as to cp932 (Japanese), gb18030 (Chinese), cp949 (Korean) or mac_roman."
        )
    return match.encoding


def _lines_beyond_ascii(path: Path) -> list[bytes]:
    """The first of them, wherever in the file they start."""
    with path.open("rb") as file:
        for block in iter(partial(file.read, SAMPLE_BYTES), b""):
            if not block.isascii():
                return [
                    line for line in (block + file.readline(SAMPLE_BYTES)).splitlines() if not line.isascii()
                ]
    return []
