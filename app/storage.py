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

from app.settings import MEGABYTE, get_settings


@cache
def _root() -> tuple[AbstractFileSystem, str]:
    settings = get_settings()
    if not settings.storage_url:
        return LocalFileSystem(), str(settings.folder("storage"))
    # Other machines write here too, so a cached listing would be wrong.
    files, root = url_to_fs(settings.storage_url.get_secret_value(), use_listings_cache=False)
    return files, root


def _locate(name: str) -> tuple[AbstractFileSystem, str]:
    files, root = _root()
    return files, f"{root}/{name}"


def new_name(folder: str) -> str:
    return f"{folder}/{uuid.uuid4().hex}"


def save(name: str, source: IO[bytes]) -> None:
    """Store a file durably. Commit the row that names it only afterwards."""
    files, path = _locate(name)
    local = isinstance(files, LocalFileSystem)
    if local:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    try:
        with files.open(path, "wb") as target:
            shutil.copyfileobj(source, target, MEGABYTE)
            if local:
                target.flush()
                os.fsync(target.fileno())
    except OSError:
        remove(name)
        raise


def download(name: str, target: Path) -> None:
    files, path = _locate(name)
    files.get_file(path, str(target))


@contextmanager
def local_path(name: str) -> Iterator[Path]:
    """The stored file itself where it is on this machine, or else a temporary copy. Only read it."""
    files, path = _locate(name)
    if isinstance(files, LocalFileSystem):
        yield Path(path)
        return
    with scratch_folder() as folder:
        download(name, folder / "file")
        yield folder / "file"


def remove(name: str) -> None:
    """Remove a file or a folder, if it is there."""
    files, path = _locate(name)
    with suppress(FileNotFoundError):
        files.rm(path, recursive=True)


def modified_times(folder: str) -> dict[str, float]:
    """When each file under a folder was written, in Unix seconds, by name."""
    files, path = _locate(folder)
    return {
        folder + found.removeprefix(path): info.get("mtime") or files.modified(found).timestamp()
        for found, info in files.find(path, detail=True).items()
    }


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder on this machine. What a killed process leaves there is swept up later."""
    with tempfile.TemporaryDirectory(dir=get_settings().folder("scratch")) as folder:
        yield Path(folder)
