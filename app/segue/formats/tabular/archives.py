"""Zip and gzip files, unpacked one member at a time and within limits."""

import gzip
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile
from typing import IO
from zipfile import BadZipFile, ZipFile

from segue.formats.tabular import limits
from segue.formats.tabular.batches import TableError

GZIP = b"\x1f\x8b"
# zipfile raises RuntimeError for a password or an unknown method, and ValueError for a broken name or offset.
DAMAGE = (BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


def begins_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def is_zip(path: Path) -> bool:
    return begins_with(path, b"PK\x03\x04")


def check_unzipped_size(size: int, packed: Path, limit: int = limits.MAX_UNZIPPED_BYTES) -> None:
    allowed = min(limit, max(limits.ALWAYS_UNZIPPED_BYTES, limits.MAX_ZIP_RATIO * packed.stat().st_size))
    if size > allowed:
        raise TableError(
            f"The file unzips to more than {allowed >> 20:,} MiB, the limit for its size and kind. "
            "Import its contents as plain CSV or JSON files."
        )


@contextmanager
def damage_explained() -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise TableError(f"The archive is damaged or locked ({error}). Download or save it again.") from error


def member_names(path: Path, limit: int = limits.MAX_UNZIPPED_BYTES) -> list[str]:
    """The files in a zip, without the hidden ones that macOS adds."""
    with damage_explained(), ZipFile(path) as archive:
        members = archive.infolist()
    if len(members) > limits.MAX_ZIP_MEMBERS:
        raise TableError(f"The zip holds more than {limits.MAX_ZIP_MEMBERS:,} files. Import it in parts.")
    if any(member.header_offset < 0 for member in members):
        raise TableError("The archive is damaged (it lacks its start). Download or save it again.")
    check_unzipped_size(sum(member.file_size for member in members), path, limit)
    names = {member.filename for member in members if member.file_size}
    return sorted(name for name in names if not PurePosixPath(name).name.startswith("."))


@contextmanager
def unzipped(path: Path, name: str) -> Iterator[Path]:
    """A temporary copy of one member."""
    with NamedTemporaryFile(prefix="segue-") as copy:
        with damage_explained(), ZipFile(path) as archive, archive.open(name) as member:
            _copy(member, copy, path)
        yield Path(copy.name)


def is_workbook(path: Path) -> bool:
    return is_zip(path) and "xl/workbook.xml" in member_names(path)


def is_packed(path: Path) -> bool:
    return begins_with(path, GZIP) or (is_zip(path) and not is_workbook(path))


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The one file inside a zip or gzip, or else the file itself."""
    if begins_with(path, GZIP):
        with NamedTemporaryFile(prefix="segue-") as copy:
            with damage_explained(), gzip.open(path) as member:
                _copy(member, copy, path)
            yield Path(copy.name)
    elif is_packed(path):
        names = member_names(path)
        if len(names) != 1:
            raise TableError(f"The zip holds {len(names)} files. Unzip it and import one table at a time.")
        with unzipped(path, names[0]) as member_path:
            yield member_path
    else:
        yield path


def _copy(member: IO[bytes] | BufferedIOBase, copy: IO[bytes], packed: Path) -> None:
    while block := member.read(1 << 20):
        check_unzipped_size(copy.tell() + len(block), packed)
        copy.write(block)
    copy.flush()
