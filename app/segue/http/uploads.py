"""Taking an uploaded file into storage."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from fastapi import UploadFile
from sqlalchemy import Connection

from segue.core import storage
from segue.core.errors import Invalid
from segue.db.transactions import writing


@contextmanager
def storing(upload: UploadFile, folder: str = "incoming") -> Iterator[tuple[Connection, str]]:
    """The transaction in which to record the upload, and its name in storage."""
    if not upload.size:
        raise Invalid("The uploaded file is empty.")
    name = storage.new_name(folder)
    storage.save(name, upload.file)
    with ExitStack() as undo:
        undo.callback(storage.remove, name)
        with writing() as db:
            yield db, name
            # A commit that seems to fail may have gone through, so from here on the file stays.
            undo.pop_all()
