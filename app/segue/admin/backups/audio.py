"""A backup is an upload like any other, so it must not point the service at files of its choosing."""

import os
from pathlib import Path

import polars as pl

from segue.admin.backups.layout import AUDIO_NAME
from segue.library.songs.audio import file_of, upload_of
from segue.sources.scans.folders import music_folders


def without_foreign_audio(songs: pl.DataFrame) -> pl.DataFrame:
    """Forget audio that is neither an upload nor in a music folder of this service. A scan finds it again."""
    folders = music_folders()

    def permitted(audio: str | None) -> str | None:
        if path := file_of(audio):
            return audio if any(map(Path(os.path.normpath(path)).is_relative_to, folders)) else None
        name = upload_of(audio)
        return audio if name is None or AUDIO_NAME.fullmatch(name) else None

    songs = songs.with_columns(
        pl.Series("audio", [permitted(audio) for audio in songs["audio"]], pl.String),
        pl.col("new_audio").str.extract(f"^(upload:{AUDIO_NAME.pattern})$"),
    )
    silent = pl.col("audio").is_null() & pl.col("new_audio").is_null() & (pl.col("analysis") == "pending")
    return songs.with_columns(analysis=pl.when(silent).then(pl.lit("none")).otherwise("analysis"))
