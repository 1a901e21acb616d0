"""Bringing together the files that a table's `audio` column names and their uploads, in either order."""

import unicodedata
from collections.abc import Mapping
from itertools import takewhile
from operator import eq
from pathlib import PureWindowsPath

from sqlalchemy import Connection, delete, select, update

from segue.db.dialect import among
from segue.db.tables import Record, songs
from segue.db.transactions import reading
from segue.db.upserts import upsert
from segue.jobs.running import Job
from segue.library.analysis.service import analyse_upload
from segue.library.ingest.repairs import merge_songs
from segue.library.ingest.saving import forget_songs
from segue.library.ingest.tables import file_names
from segue.library.songs.audio import is_playable, upload_of
from segue.library.songs.service import touch_songs

_named = (
    select(songs, file_names.c.path)
    .join(file_names, file_names.c.song_key == songs.c.key)
    .where(~songs.c.deleted)
)


def remember_file_names(db: Connection, paths: Mapping[int, str], *, uploaded: bool) -> None:
    """`paths` is by song key."""
    if named := {key: parts for key, path in paths.items() if (parts := _parts(path))}:
        columns: dict[str, list[object]] = {
            "song_key": list(named),
            "name": [parts[-1] for parts in named.values()],
            "path": ["/".join(parts) for parts in named.values()],
            "uploaded": [uploaded] * len(named),
        }
        upsert(db, file_names, columns, update=("name", "path", "uploaded"))


def remember_table(db: Connection, cells: Mapping[int, str | None]) -> None:
    """Each row's `audio` cell, by song key. A song that a table describes is no longer an upload's alone."""
    db.execute(delete(file_names).where(file_names.c.uploaded, among(db, file_names.c.song_key, cells)))
    remember_file_names(db, {key: cell for key, cell in cells.items() if cell}, uploaded=False)


def song_named_by_table(db: Connection, path: str) -> Record | None:
    """The one song whose `audio` cell ends most like this path. Where both name a folder, it must agree."""
    if not (parts := _parts(path)[::-1]):
        return None
    fits: dict[int, list[Record]] = {}
    for song in db.execute(_named.where(file_names.c.name == parts[0], ~file_names.c.uploaded)):
        named = song.path.split("/")[::-1]
        shared = sum(takewhile(bool, map(eq, parts, named)))
        if shared >= min(2, len(parts), len(named)):
            fits.setdefault(shared, []).append(song)
    best = fits[max(fits)] if fits else []
    return best[0] if len(best) == 1 else None


def join_uploads(job: Job) -> None:
    """The end of a table's import: the uploads that came before it move to the songs that name them."""
    cells = file_names.alias()
    named = file_names.c.name.in_(select(cells.c.name).where(~cells.c.uploaded))
    with reading() as db:
        keys = db.scalars(select(file_names.c.song_key).where(file_names.c.uploaded, named)).all()
    for key in keys:
        with job.chunk() as db:
            _join_upload(db, key)


def _join_upload(db: Connection, key: int) -> None:
    made = db.execute(_named.where(songs.c.key == key, file_names.c.uploaded)).first()
    if not made or not (name := upload_of(made.new_audio or made.audio)):
        return
    song = song_named_by_table(db, made.path)
    if not song or has_own_audio(song):
        return
    db.execute(update(songs).where(songs.c.key == key).values(audio=None, new_audio=None, analysis="none"))
    if made.played:
        merge_songs(db, made, song)
        touch_songs(db, [key], withdrawn=True)
    else:
        forget_songs(db, [key])
    db.execute(delete(file_names).where(file_names.c.song_key == key))
    analyse_upload(db, song.key, name)


def has_own_audio(song: Record) -> bool:
    return bool(song.new_audio) or (is_playable(song.audio) and not song.missing)


def _parts(path: str) -> list[str]:
    """Windows and macOS take other cases and other forms of an accent for the same name."""
    parts = PureWindowsPath(unicodedata.normalize("NFC", path).casefold()).parts
    return [part for part in parts if part != ".."]
