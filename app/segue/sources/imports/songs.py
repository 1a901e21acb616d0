"""Importing a table of songs."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import orjson
from sqlalchemy import Connection

from segue.audio.model import read_model_info
from segue.core.settings import get_settings
from segue.db.transactions import reading
from segue.formats.tabular.batches import Batch
from segue.formats.tabular.songs import read_songs
from segue.jobs.running import Job
from segue.library.ingest.saving import save_songs
from segue.library.songs.own_vectors import imported_embedding_space
from segue.sources.imports.reports import Report, resumed, uploaded, write_in_chunks

SONGS_PER_CHUNK = 500

Change = tuple[int, dict[str, Any]]
"""A line, and the fields that it sets."""


def import_songs(job: Job) -> dict[str, Any]:
    # Where two files set one field, the file that was sent last must win.
    job.wait_for_turn()
    labels = read_model_info(get_settings().model).labels
    with reading() as db:
        space = imported_embedding_space(db)
    with uploaded(job) as (path, dialect):
        read = partial(
            read_songs, path, dialect=dialect, embedding_size=space.dims if space else None, labels=labels
        )
        report = resumed(job) or _survey(job, read())
        write_in_chunks(job, report, _changes(read()), SONGS_PER_CHUNK, partial(_save, report=report))
    return report.result()


def _survey(job: Job, batches: Iterable[Batch]) -> Report:
    """Read it all before writing any, so that a file which is refused changes nothing."""
    report, total = Report(tallies={"audio_named": 0}), 0
    for batch in batches:
        report.add_reading(batch)
        if "audio" in batch.rows.columns:
            report.tallies["audio_named"] += batch.rows["audio"].count()
        total += len(batch.rows)
        job.progress(0, total)
    return report


def _changes(batches: Iterable[Batch]) -> Iterator[Change]:
    for batch in batches:
        # `audio` names a file on the caller's machine, which only their client can upload.
        for row in batch.rows.drop("audio", strict=False).iter_rows(named=True):
            line = row.pop("line")
            change = {name: value for name, value in row.items() if value is not None}
            for name in change.keys() & {"genres", "provider_ids"}:
                change[name] = orjson.loads(change[name])
            yield line, change


def _save(db: Connection, chunk: list[Change], *, report: Report) -> None:
    rejected = save_songs(db, [change for _, change in chunk]).rejected
    for line, change in chunk:
        if reason := rejected.get(change["id"]):
            report.reject(line, reason)
        else:
            report.imported += 1
