"""Where a song's audio is, as `scheme:rest`.

`upload:` is followed by a name in storage, and `file:` by a path. Any other scheme, such as `url:`, is
elsewhere, and has a kind of job named `analyse-SCHEME` that fetches it.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from sqlalchemy import Connection

from app import storage
from app.db.connections import after_commit


def file_audio(path: Path | bytes) -> str:
    """Percent-encoded, since a file's name need not be text."""
    return f"file:{quote(os.fsencode(path))}"


def file_of(audio: str | None) -> Path | None:
    scheme, _, rest = (audio or "").partition(":")
    return Path(os.fsdecode(unquote_to_bytes(rest))) if scheme == "file" else None


def upload_of(audio: str | None) -> str | None:
    """Its name in storage."""
    scheme, _, rest = (audio or "").partition(":")
    return rest if scheme == "upload" else None


def is_local(audio: str | None) -> bool:
    return audio is not None and audio.startswith(("upload:", "file:"))


def is_playable(audio: str | None) -> bool:
    return is_local(audio) or (audio or "").startswith("subsonic:")


@contextmanager
def open_local(audio: str) -> Iterator[Path]:
    if path := file_of(audio):
        # Scans store resolved paths, so a link here came later, and may lead out of the music folder.
        if not path.is_file() or path.resolve() != path:
            raise FileNotFoundError(path)
        yield path
    else:
        with storage.local_path(audio.removeprefix("upload:")) as path:
            yield path


def discard_upload(db: Connection, audio: str | None) -> None:
    if name := upload_of(audio):
        after_commit(db, partial(storage.remove, name))


def without_login(url: str) -> str:
    return re.sub(r"^([^/]*//)[^/?#]*@", r"\1", url)
