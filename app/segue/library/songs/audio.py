"""Where a song's audio is, as `scheme:rest`.

`upload:` is followed by a name in storage, and `file:` by a path. Any other scheme, such as `url:`, is
elsewhere, and has an `AudioSource`.
"""

import os
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from sqlalchemy import Connection
from starlette.responses import Response

from segue.core import storage
from segue.db.tables import Record
from segue.db.transactions import after_commit
from segue.jobs.kinds import Kind


@dataclass(frozen=True)
class AudioSource:
    scheme: str
    # The job that fetches a song's audio and analyses it.
    analysis: Kind
    # Plays it, given the song, the calling key's listener and the `Range` header.
    stream: Callable[[Record, int | None, str], Awaitable[Response]] | None = None


# By scheme. Filled by `segue.server.wiring`.
AUDIO_SOURCES: dict[str, AudioSource] = {}


def source_of(audio: str | None) -> AudioSource | None:
    return AUDIO_SOURCES.get((audio or "").partition(":")[0])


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
    return is_local(audio) or bool((source := source_of(audio)) and source.stream)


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
