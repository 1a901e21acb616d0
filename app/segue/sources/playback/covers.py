"""Finding a song's cover: in its file, beside its file, or on its music server."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import filetype
from tinytag import TinyTag, TinyTagException

from segue.core.errors import Invalid
from segue.core.units import MEGABYTE
from segue.db.tables import Record
from segue.db.transactions import reading
from segue.library.songs.audio import file_of, is_local, open_local
from segue.sources.servers.protocol import server_of
from segue.sources.servers.service import copies_of

MOST_BYTES = 10 * MEGABYTE
SIZE_PX = 400
# Nothing that can hold a script, as SVG can.
MEDIA_TYPES = ("image/jpeg", "image/png", "image/webp", "image/gif")
FOLDER_COVERS = [
    f"{stem}.{ending}" for stem in ("cover", "folder", "front") for ending in ("jpg", "jpeg", "png", "webp")
]


class Cover(NamedTuple):
    content: bytes
    media_type: str


def find_cover(song: Record, user_key: int | None) -> Cover | None:
    pictures = _in_files(song.audio) if is_local(song.audio) else _on_server(song, user_key)
    with suppress(OSError, Invalid):
        for picture in pictures:
            kind = filetype.image_match(picture) if 0 < len(picture) <= MOST_BYTES else None
            if kind and kind.mime in MEDIA_TYPES:
                return Cover(picture, kind.mime)
    return None


def _in_files(audio: str) -> Iterator[bytes]:
    with open_local(audio) as path, path.open("rb") as file, suppress(TinyTagException):
        if image := TinyTag.get(file_obj=file, duration=False, image=True).images.any:
            yield image.data
    if scanned := file_of(audio):
        yield from _in_folder(scanned.parent)


def _in_folder(folder: Path) -> Iterator[bytes]:
    files = {path.name.lower(): path for path in folder.iterdir()}
    for path in filter(None, map(files.get, FOLDER_COVERS)):
        # A link may lead out of the music folder.
        if path.is_file() and not path.is_symlink() and path.stat().st_size <= MOST_BYTES:
            yield path.read_bytes()


def _on_server(song: Record, user_key: int | None) -> Iterator[bytes]:
    """A key that is bound to a listener sees only what their own login may."""
    with reading() as db:
        copies = [copy for copy in copies_of(db, song.key) if user_key in (None, copy.user_key)]
    if copies:
        yield server_of(copies[0]).cover(copies[0].remote_id, SIZE_PX) or b""
