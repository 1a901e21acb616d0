"""Text files, in whatever encoding they were saved."""

import json
from io import TextIOWrapper
from pathlib import Path

from chardetng_py import EncodingDetector

from segue.formats.tabular.batches import TableError, Unrecognised

BLOCK_BYTES = 1 << 18
BLOCKS_SEARCHED = 128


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
    """Firefox's detector, as others misread lists of names. Like Firefox, it leaves UTF-16 to its caller."""
    with path.open("rb") as file:
        block = file.read(BLOCK_BYTES)
        if (wide := json.detect_encoding(block)) != "utf-8":
            return wide
        if b"\0\0" in block[:1024]:
            raise Unrecognised("The file is not text. Save it as CSV, JSON Lines, Parquet or .xlsx.")
        detector = EncodingDetector()
        for _ in range(BLOCKS_SEARCHED):
            if detector.feed(block, last=False):  # It has met a byte beyond ASCII.
                break
            block = file.read(BLOCK_BYTES)
    return str(detector.guess(tld=None, allow_utf8=True))
