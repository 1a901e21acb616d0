"""Writing playlists into a folder that also holds other people's files.

Segue knows its own by their second line, a digest of the listener and the file's name. So a copy, a renamed
file and one that a player has rewritten are no longer Segue's.
"""

import hashlib
import itertools
import os
import re
import uuid
from collections.abc import Sequence
from pathlib import Path

from segue.core.errors import Invalid
from segue.core.values import one_line
from segue.sources.playlist_files import PERMIT

# What Windows shares and memory cards refuse in a name. A leading dot would hide the file.
UNFIT = re.compile(r'[/\\:*?"<>|]|^\.')
LONGEST_NAME_BYTES = 200


def check_permitted(folder: Path) -> None:
    """The refusal is the same whether or not the folder exists."""
    if not (folder.is_absolute() and os.path.isfile(folder / PERMIT)):  # noqa: PTH113
        raise Invalid(
            f"The playlist folder is away, or lacks the file {PERMIT}. "
            "`segue connect playlists` makes that file, when it is run on the service's machine."
        )


def write_playlists(folder: Path, user: str, playlists: Sequence[tuple[str, bytes]]) -> None:
    """Each is a name and its entries. The listener's other playlists of Segue's making are removed."""
    check_permitted(folder)
    unused = {path.name for path in folder.glob("*.m3u") if _is_ours(path, user)}
    for name, entries in playlists:
        stem = UNFIT.sub("_", one_line(name).strip()).encode()[:LONGEST_NAME_BYTES].decode(errors="ignore")
        numbered = (f"{stem} (Segue {number}).m3u" for number in itertools.count(2))
        file_name = next(
            free
            for free in itertools.chain([f"{stem} (Segue).m3u"], numbered)
            if free in unused or not os.path.lexists(folder / free)
        )
        unused.discard(file_name)
        _replace(folder / file_name, _heading(user, file_name) + entries)
    for file_name in unused:
        (folder / file_name).unlink(missing_ok=True)


def _heading(user: str, file_name: str) -> bytes:
    digest = hashlib.sha256(os.fsencode(f"{user}\n{file_name}")).hexdigest()[:16]
    return f"#EXTM3U\n# Segue keeps this playlist up to date, and will undo changes. {digest}\n".encode()


def _is_ours(path: Path, user: str) -> bool:
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
        return False
    heading = _heading(user, path.name)
    with path.open("rb") as file:
        return file.read(len(heading)) == heading


def _replace(path: Path, content: bytes) -> None:
    """A player sees the old file or the new one. One that is unchanged is not written again."""
    if path.exists() and path.read_bytes() == content:
        return
    draft = path.with_name(f".segue-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
