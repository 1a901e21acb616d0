"""The type of a job's `result`, for generated clients. It is one object for every kind of job, so that a
caller can read `job.result.imported` without first narrowing a union."""

from typing import Any

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict


@with_config(ConfigDict(extra="allow"))
class Rejection(TypedDict, total=False):
    """A line of an import, or a file of a scan, that could not be used."""

    detail: str
    line: int | None
    file: str | None
    path: str


@with_config(ConfigDict(extra="allow", use_attribute_docstrings=True))
class JobResult(TypedDict, total=False):
    """What a job did. Each kind of job gives some of these fields, and may give more."""

    imported: int
    """Imports: the rows that were stored."""
    skipped: int | str
    """Imports, scans and fetches: how many were passed over. An analysis: why it was."""
    rejected: int
    errors: list[Rejection]
    """The first of the rejected."""
    notes: list[str]
    repeats: int
    """Imported plays that were there already."""
    unmatched: int
    """Imported listens that fit no song yet."""
    songs_created: int
    withdrawn: int
    """A replacing import: the songs that its file left out."""
    files: int
    """Scans: the audio files found."""
    added: int
    updated: int
    missing: int
    analysed: int
    failed: int
    songs: int
    users: int
    listeners: int
    song: str
    """An analysis: the song's id."""
    genre: str | None
    duration_s: float
    model: str
    seconds: float | dict[str, float]
    """A rebuild's time; for a snapshot, by step."""
    snapshot: dict[str, Any]
    url: str
    """An export: the path to fetch it from."""
    bytes: int
    rows: dict[str, int]
    audio_files: int
