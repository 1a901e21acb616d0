"""Uploads and snapshots, in the data folder or at any fsspec URL. Names are relative to its root."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO

from fsspec import AbstractFileSystem, url_to_fs
from fsspec.implementations.local import LocalFileSystem

from segue.core.errors import Problem, Unavailable
from segue.core.outages import describe_outage
from segue.core.settings import get_settings
from segue.core.units import MEGABYTE


class FolderRefused(Problem):
    """Unlike remote storage, a folder does not mend by itself, so a job fails rather than waits."""

    status = 503


@cache
def _root() -> tuple[AbstractFileSystem, str]:
    settings = get_settings()
    if not settings.storage_url:
        return LocalFileSystem(), str(settings.folder("storage"))
    # Other machines write here too, so a cached listing would be wrong.
    files, root = url_to_fs(settings.storage_url.get_secret_value(), use_listings_cache=False)
    return files, root


@contextmanager
def _located(name: str) -> Iterator[tuple[AbstractFileSystem, str]]:
    files, root = _root()
    try:
        yield files, f"{root}/{name}"
    except Exception as error:
        if isinstance(error, FileNotFoundError) or describe_outage(error):
            raise
        if not is_local():
            # Each kind of remote storage has errors of its own, and their text can hold a signed URL.
            raise Unavailable(
                f"The storage is not usable ({type(error).__name__}). Check SEGUE_STORAGE_URL and its keys."
            ) from None
        if isinstance(error, OSError) and error.errno:
            raise FolderRefused(f"The storage is not usable ({error.strerror}). Check its folder.") from None
        raise


def is_local() -> bool:
    return isinstance(_root()[0], LocalFileSystem)


def new_name(folder: str) -> str:
    return f"{folder}/{uuid.uuid4().hex}"


def save(name: str, source: IO[bytes]) -> None:
    """Store a file durably. Commit the row that names it only afterwards."""
    with _located(name) as (files, path):
        if not is_local():
            with files.open(path, "wb") as target:
                shutil.copyfileobj(source, target, MEGABYTE)
            return
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        try:
            with Path(path).open("wb") as target:
                shutil.copyfileobj(source, target, MEGABYTE)
                target.flush()
                os.fsync(target.fileno())
        except OSError:
            Path(path).unlink(missing_ok=True)
            raise


def download(name: str, target: Path) -> None:
    with _located(name) as (files, path):
        files.get_file(path, str(target))


@contextmanager
def local_path(name: str) -> Iterator[Path]:
    """The stored file itself where it is on this machine, or else a temporary copy. Only read it."""
    if is_local():
        yield Path(_root()[1], name)
        return
    with scratch_folder() as folder:
        download(name, folder / "file")
        yield folder / "file"


def remove(name: str) -> None:
    """Remove a file or a folder, if it is there."""
    with suppress(FileNotFoundError), _located(name) as (files, path):
        files.rm(path, recursive=True)


def modified_times(folder: str) -> dict[str, float]:
    """When each file under a folder was written, in Unix seconds, by name."""
    with _located(folder) as (files, path):
        return {
            folder + found.removeprefix(path): info.get("mtime") or files.modified(found).timestamp()
            for found, info in files.find(path, detail=True).items()
        }


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder on this machine. What a killed process leaves there is swept up later."""
    with tempfile.TemporaryDirectory(dir=get_settings().folder("scratch")) as folder:
        yield Path(folder)


def keep_temporary_files_in_scratch() -> None:
    """Uploads and what is unzipped from them may be private, and too large for a /tmp that is in memory."""
    tempfile.tempdir = str(get_settings().folder("scratch"))
