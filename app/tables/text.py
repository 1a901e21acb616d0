"""Text files, in whatever encoding they were saved."""

import re
from functools import partial
from io import TextIOWrapper
from pathlib import Path

from charset_normalizer import from_bytes

from app.tables.batches import TableError

# What spreadsheets write. Left to choose among all code pages, the detector reads "è" as Polish "č".
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]
SAMPLE_BYTES = 1 << 18


def open_text(path: Path, encoding: str | None) -> TextIOWrapper:
    """Every kind of line end reads as a newline, and bytes that do not decode as U+FFFD."""
    if encoding is None:
        match = from_bytes(_sample(path), cp_isolation=ENCODINGS, threshold=1.0).best()
        encoding = match.encoding if match else "utf_8"
    try:
        file = path.open(encoding=encoding, errors="replace")
        if file.read(1) != "\ufeff":
            file.seek(0)
    except (LookupError, ValueError) as error:
        raise TableError(f"The file cannot be read as {encoding!r}: {error}. Try utf-8 or cp1252.") from error
    return file


def _sample(path: Path) -> bytes:
    """Whole lines from the first stretch of the file that is more than ASCII."""
    with path.open("rb") as file:
        for block in iter(partial(file.read, SAMPLE_BYTES), b""):
            if b"\0" in block[:64] and not block.isascii():
                return block
            if not block.isascii():
                lines = re.split(rb"[\r\n]", block + file.readline(SAMPLE_BYTES))
                return b"\n".join(line for line in lines if not line.isascii())
    return b""
