"""Asking for songs to be analysed, and storing what comes of it.

A song's `audio` is `scheme:rest`. `upload:` (a name in storage) and `file:` (a path) are read here; for any
other scheme, a feature declares a kind of job named `analyse-SCHEME`, which fetches it.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from sqlalchemy import Connection, select, update

from app import storage
from app.db.connections import after_commit
from app.db.dialect import among
from app.db.tables import Record, songs
from app.jobs.kinds import Kind
from app.jobs.registry import all_kinds
from app.jobs.service import enqueue, enqueue_many


def file_audio(path: Path) -> str:
    """Percent-encoded, since a file's name need not be text."""
    return f"file:{quote(os.fsencode(path))}"


def is_local(audio: str | None) -> bool:
    return audio is not None and audio.startswith(("upload:", "file:"))


def is_playable(audio: str | None) -> bool:
    return is_local(audio) or (audio or "").startswith("subsonic:")


@contextmanager
def open_local(audio: str) -> Iterator[Path]:
    scheme, _, rest = audio.partition(":")
    if scheme == "file":
        path = Path(os.fsdecode(unquote_to_bytes(rest)))
        # Scans store resolved paths, so a link here came later, and may lead out of the music folder.
        if not path.is_file() or path.resolve() != path:
            raise FileNotFoundError(path)
        yield path
    else:
        with storage.local_path(rest) as path:
            yield path


def request_analysis(db: Connection, keys: Collection[int], *, parent: int | None = None) -> None:
    """Queue a job, with the params `song` (its key) and `audio`, for each of these songs that has audio."""
    if not keys:
        return
    pending = update(songs).where(among(db, songs.c.key, keys), songs.c.audio.is_not(None))
    pending = pending.values(analysis="pending", analysis_error=None).returning(songs.c.key, songs.c.audio)
    by_kind = defaultdict(list)
    for key, audio in sorted(db.execute(pending).all()):
        by_kind[_kind_for(audio)].append({"song": key, "audio": audio})
    for kind, params in by_kind.items():
        enqueue_many(db, kind, params, parent=parent)


def analyse_upload(db: Connection, key: int, name: str) -> Record:
    audio, song = f"upload:{name}", songs.c.key == key
    discard_upload(db, db.scalar(select(songs.c.new_audio).where(song)))
    db.execute(update(songs).where(song).values(new_audio=audio, analysis="pending", analysis_error=None))
    return enqueue(db, _kind_for(audio), {"song": key, "audio": audio})


def discard_upload(db: Connection, audio: str | None) -> None:
    if audio and audio.startswith("upload:"):
        after_commit(db, partial(storage.remove, audio.removeprefix("upload:")))


def _kind_for(audio: str) -> Kind:
    return all_kinds()["analyse" if is_local(audio) else f"analyse-{audio.partition(':')[0]}"]
