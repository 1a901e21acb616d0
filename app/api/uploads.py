"""Taking an uploaded file into storage."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import UploadFile

from app import storage
from app.errors import Invalid, Problem


@contextmanager
def stored(upload: UploadFile, folder: str = "incoming") -> Iterator[str]:
    """The upload's name in storage. Commit the row that names it inside the block."""
    if not upload.size:
        raise Invalid("The uploaded file is empty.")
    name = storage.new_name(folder)
    storage.save(name, upload.file)
    try:
        yield name
    except Problem:
        # After any other error the commit may have gone through, so the file is left to the sweep.
        storage.remove(name)
        raise
