"""The folders that the operator has allowed Segue to read."""

import os
from functools import cache
from pathlib import Path

from filelock import FileLock
from pydantic import Field

from segue.core.errors import Forbidden, Invalid
from segue.core.settings import EnvironmentSettings, get_settings

# In the data folder, where only the operator can write: a path a line.
LIST_FILE = "music-folders"


class ScanSettings(EnvironmentSettings):
    music_dirs: str = ""
    scan_every_s: float = Field(default=900, gt=0)


@cache
def get_scan_settings() -> ScanSettings:
    return ScanSettings()


def music_folders() -> list[Path]:
    given = [Path(entry) for entry in get_scan_settings().music_dirs.split(os.pathsep) if entry]
    return list(dict.fromkeys(map(real_path, given + _remembered())))


def real_path(path: Path) -> Path:
    """Unlike `Path.resolve`, it does not raise on a loop of links."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111


def is_under(path: bytes, folder: bytes) -> bool:
    return path == folder or path.startswith(folder.rstrip(b"/") + b"/")


def shown(path: Path | bytes) -> str:
    """A path as text. Bytes that are not UTF-8 are spelled out."""
    return os.fsencode(path).decode(errors="backslashreplace")


def permitted_folder(text: str, folders: list[Path]) -> Path:
    """The refusal is the same whether or not the path exists."""
    for folder in folders:
        if text == shown(folder):
            return folder
    path = Path(os.path.realpath(text))
    if not (Path(text).is_absolute() and any(map(path.is_relative_to, folders))):
        raise Forbidden(
            "That path is not in a music folder of this service. On the service's machine, add the folder "
            "with `segue scan DIR`, `segue serve --music DIR` or SEGUE_MUSIC_DIRS."
        )
    return path


def remember(folder: Path) -> None:
    if "\n" in str(folder):
        raise Invalid("A music folder's own path cannot hold a line break. Scan the folder above it.")
    with _lock():
        _write(list(dict.fromkeys([*_remembered(), folder])))


def forget(folder: Path) -> None:
    with _lock():
        folders = _remembered()
        kept = [entry for entry in folders if real_path(entry) != folder]
        if kept == folders:
            listed = ", ".join(map(shown, folders)) or "none"
            raise Invalid(f"{shown(folder)} is not a folder that `segue scan` added. It added: {listed}.")
        _write(kept)


def _lock() -> FileLock:
    return FileLock(get_settings().folder() / f"{LIST_FILE}.lock")


def _remembered() -> list[Path]:
    path = get_settings().data_dir / LIST_FILE
    lines = path.read_bytes().split(b"\n") if path.exists() else []
    return [Path(os.fsdecode(line)) for line in lines if line]


def _write(folders: list[Path]) -> None:
    draft = get_settings().folder() / f"{LIST_FILE}.new"
    draft.write_bytes(b"".join(os.fsencode(folder) + b"\n" for folder in folders))
    draft.replace(draft.with_name(LIST_FILE))
