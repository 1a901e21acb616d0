"""The audio that songs name in a backup."""

import os
from collections.abc import Collection
from pathlib import Path

import polars as pl
from sqlalchemy import Connection, select, union

from segue.db.tables import songs
from segue.library.songs.audio import file_of, upload_of
from segue.sources.scans.folders import music_folders


def uploads_in_use(db: Connection) -> set[str]:
    """Their names in storage."""
    named = (select(column).where(column.startswith("upload:")) for column in songs.c["audio", "new_audio"])
    return {audio.removeprefix("upload:") for audio in db.scalars(union(*named))}


def without_foreign_audio(rows: pl.DataFrame, uploads: Collection[str]) -> pl.DataFrame:
    """Forget audio that is neither one of the backup's uploads nor in a music folder of this service: a
    backup must not point the service at files of its choosing. A scan finds the others again."""
    folders = music_folders()

    def permitted(audio: str | None) -> str | None:
        if path := file_of(audio):
            return audio if any(map(Path(os.path.normpath(path)).is_relative_to, folders)) else None
        name = upload_of(audio)
        return audio if name is None or name in uploads else None

    return rows.with_columns(
        pl.Series("audio", [permitted(audio) for audio in rows["audio"]], pl.String),
        pl.Series(
            "new_audio", [new if upload_of(new) in uploads else None for new in rows["new_audio"]], pl.String
        ),
    )
