"""A backup is an upload like any other, so it must not point the service at files of its choosing."""

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes

import polars as pl

from app.exports.layout import AUDIO_NAME
from app.scans.folders import music_folders


def without_foreign_audio(songs: pl.DataFrame) -> pl.DataFrame:
    """Forget audio that is neither an upload nor in a music folder of this service. A scan finds it again."""
    folders = music_folders()

    def permitted(audio: str | None) -> str | None:
        scheme, _, rest = (audio or "").partition(":")
        if scheme == "file":
            path = Path(os.path.normpath(os.fsdecode(unquote_to_bytes(rest))))
            return audio if any(map(path.is_relative_to, folders)) else None
        return audio if scheme != "upload" or AUDIO_NAME.fullmatch(rest) else None

    songs = songs.with_columns(
        pl.Series("audio", [permitted(audio) for audio in songs["audio"]], pl.String),
        pl.col("new_audio").str.extract(f"^(upload:{AUDIO_NAME.pattern})$"),
    )
    silent = pl.col("audio").is_null() & pl.col("new_audio").is_null() & (pl.col("analysis") == "pending")
    return songs.with_columns(analysis=pl.when(silent).then(pl.lit("none")).otherwise("analysis"))
