"""Snapshots in the storage, and each machine's own copy of the current one."""

import shutil
import uuid
from pathlib import Path

from filelock import FileLock

from segue.core import storage
from segue.core.settings import get_settings
from segue.recommend.lists.serving_index import ServingIndex

FOLDER = "snapshots"


def upload(index: ServingIndex, job: int) -> str:
    """Store a snapshot and return its name. Names sort in the order in which their jobs were asked for."""
    name = f"{job:012d}-{uuid.uuid4().hex[:12]}"
    with storage.scratch_folder() as scratch:
        index.save(scratch)
        for path in list(scratch.iterdir()):
            with path.open("rb") as file:
                storage.save(f"{FOLDER}/{name}/{path.name}", file)
            path.unlink()
    return name


def remove_all_but(current: str) -> None:
    """Remove what earlier jobs left, whole or not. A server keeps one that it has mapped."""
    for name in {file.split("/")[1] for file in storage.modified_times(FOLDER)}:
        if name != current and job_of(name) <= job_of(current):
            storage.remove(f"{FOLDER}/{name}")


def job_of(name: str) -> str:
    return name.partition("-")[0]


def open_index(name: str) -> ServingIndex:
    if not get_settings().storage_url:
        with storage.local_path(f"{FOLDER}/{name}") as folder:
            return ServingIndex.load(folder)
    copies = get_settings().folder(FOLDER)
    # A machine's processes share one download, and with it the memory that it is mapped to.
    with FileLock(copies / "lock"):
        if not (copies / name).exists():
            _download(name, copies / name)
            for old in copies.iterdir():
                if old.is_dir() and old.name != name:
                    shutil.rmtree(old)
        return ServingIndex.load(copies / name)


def _download(name: str, target: Path) -> None:
    with storage.scratch_folder() as scratch:
        (scratch / name).mkdir()
        for file in storage.modified_times(f"{FOLDER}/{name}"):
            storage.download(file, scratch / name / Path(file).name)
        ServingIndex.load(scratch / name)  # an incomplete copy must fail here, and not be kept
        (scratch / name).rename(target)
