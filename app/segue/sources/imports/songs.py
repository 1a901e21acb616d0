"""Importing a table of songs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import orjson
import polars as pl
from sqlalchemy import Connection, select

from segue.audio.model import read_model_info
from segue.core.errors import Invalid
from segue.core.settings import get_settings
from segue.core.song_fields import SONG_FIELDS
from segue.db.dialect import among
from segue.db.tables import songs
from segue.db.transactions import reading
from segue.formats.tabular.batches import Batch
from segue.formats.tabular.songs import RECORDS, read_songs
from segue.jobs.running import Job
from segue.library.ingest.file_names import join_uploads, remember_table
from segue.library.ingest.saving import save_songs
from segue.library.songs.own_vectors import imported_embedding_space
from segue.library.songs.service import close_catalogue
from segue.sources.imports.replacing import plan_withdrawal, withdraw
from segue.sources.imports.reports import Report, resumed, uploaded, write_in_chunks

SONGS_PER_CHUNK = 2500
WITHDRAWN_LISTED = 20
FIELDS = {field.name for field in SONG_FIELDS}
# An empty cell never undoes a takedown or takes away audio, nor vectors, which are no fields.
CLEARABLE = FIELDS - {"hidden", "audio_url"}

Change = dict[str, Any]
Row = tuple[int, Change | str]
"""A line, and the fields that it sets or why it cannot."""


@dataclass
class Survey:
    """What a first reading finds. The file is read whole before any of it is stored."""

    report: Report
    ids: Counter[str] = field(default_factory=Counter)
    columns: set[str] = field(default_factory=set)


def import_songs(job: Job) -> dict[str, Any]:
    # Where two files set one field, the file that was sent last must win.
    job.wait_for_turn()
    replacing, dry_run = job.params.get("mode") == "replace", job.params.get("dry_run", False)
    labels = read_model_info(get_settings().model).labels
    with reading() as db:
        space = imported_embedding_space(db)
    with uploaded(job) as (path, dialect):
        read = partial(
            read_songs, path, dialect=dialect, embedding_size=space.dims if space else None, labels=labels
        )
        survey = _survey(job, read())
        leaving = _leaving(job, survey) if replacing else []
        report = resumed(job) or survey.report
        save = partial(_save, report=report, dry_run=dry_run)
        write_in_chunks(job, report, _rows(read(), survey, replacing), SONGS_PER_CHUNK, save)
    if "audio" in survey.columns and not dry_run:
        join_uploads(job)
    if replacing and not dry_run:
        withdraw(job, leaving)
        with job.chunk() as db:
            close_catalogue(db)
    return report.result()


def _survey(job: Job, batches: Iterable[Batch]) -> Survey:
    survey, total = Survey(Report(tallies={"added": 0, "updated": 0, "audio_named": 0})), 0
    for batch in batches:
        survey.report.add_reading(batch)
        survey.ids.update(batch.ids.to_list() if batch.ids is not None else ())
        survey.columns.update(batch.rows.columns)
        if "audio" in batch.rows.columns:
            survey.report.tallies["audio_named"] += batch.rows["audio"].count()
        total += len(batch.rows)
        job.progress(job.done, max(total, job.total or 0))
    return survey


def _leaving(job: Job, survey: Survey) -> Sequence[str]:
    """The songs to withdraw. A row that is rejected still keeps its song."""
    with reading() as db:
        plan = plan_withdrawal(db, set(survey.ids))
    if plan.objection and not (job.params["force"] or job.checkpoint):
        if not job.params["dry_run"]:
            raise Invalid(plan.objection)
        survey.report.note(plan.objection)
    survey.report.tallies["withdrawn"] = len(plan.ids)
    if plan.ids:
        survey.report.note(f"Not in the file: {', '.join(map(repr, plan.ids[:WITHDRAWN_LISTED]))}.")
    return plan.ids


def _rows(batches: Iterable[Batch], survey: Survey, replacing: bool) -> Iterator[Row]:
    empty = dict.fromkeys(survey.columns & CLEARABLE if replacing else ())
    empty |= (
        {"explicit": False} if replacing and survey.columns & {"explicit", "tags"} == {"explicit"} else {}
    )
    # For an id on several rows, each cell that one of them has filled, with its line.
    earlier: dict[str, dict[str, tuple[Any, int]]] = {}
    for batch in batches:
        # `audio` names a file on the caller's machine, and must never be saved as a song's own `audio`.
        rows = batch.rows.rename({"audio": "audio_file"}, strict=False).with_columns(
            pl.col(pl.Date).cast(pl.String), pl.col(pl.Datetime("us", "UTC")).dt.epoch("us") / 1e6
        )
        for row in rows.iter_rows(named=True):
            line, song_id = row.pop("line"), row["id"]
            change = {name: value for name, value in row.items() if value is not None}
            for name in change.keys() & RECORDS:
                change[name] = orjson.loads(change[name])
            if replacing and change.get("hidden") is False:
                del change["hidden"]
            if song_id in earlier:
                yield line, _addition(earlier[song_id], change, line)
                continue
            if survey.ids[song_id] > 1:
                earlier[song_id] = {name: (value, line) for name, value in change.items()}
            yield line, empty | change


def _addition(earlier: dict[str, tuple[Any, int]], change: Change, line: int) -> Change | str:
    """A later row for an id may fill other cells, but never overrule one."""
    for name, value in change.items():
        if name in earlier and earlier[name][0] != value:
            return f"id {change['id']!r} is on line {earlier[name][1]} too, with another {name!r}."
    earlier |= {name: (value, line) for name, value in change.items() if name not in earlier}
    return {name: value for name, (value, _) in earlier.items()}


def _save(db: Connection, chunk: list[Row], *, report: Report, dry_run: bool) -> None:
    changes: dict[str, Change] = {}
    for _, change in chunk:
        if not isinstance(change, str):
            changes.setdefault(change["id"], {"withdrawn": False}).update(change)
    compared = {"id", "tags", "withdrawn"}.union(*(change.keys() & FIELDS for change in changes.values()))
    known = select(*songs.c[tuple(compared)]).where(among(db, songs.c.id, changes), ~songs.c.deleted)
    stored = {song["id"]: song for song in db.execute(known).mappings()}
    for song_id, change in changes.items():
        if "explicit" in change:
            _tag_explicit(change, stored.get(song_id, {}))
    rejected = {}
    if not dry_run:
        saved = save_songs(db, changes.values(), by_caller=True)
        remember_table(db, {key: changes[song_id].get("audio_file") for song_id, key in saved.keys.items()})
        rejected = saved.rejected
    for line, change in chunk:
        if reason := change if isinstance(change, str) else rejected.get(change["id"]):
            report.reject(line, reason)
        else:
            report.imported += 1
    tallies = Counter(report.tallies)
    for song_id in changes.keys() - rejected.keys():
        tallies["added"] += song_id not in stored
        tallies["updated"] += song_id in stored and _differs(changes[song_id], stored[song_id])
    report.tallies = dict(tallies)


def _tag_explicit(change: Change, song: Mapping[Any, Any]) -> None:
    """The column sets or removes the tag `explicit`."""
    tags = change.get("tags", song.get("tags")) or []
    others = [tag for tag in tags if tag.lower() != "explicit"]
    if change.pop("explicit"):
        change["tags"] = tags if others != tags else [*tags, "explicit"]
    else:
        change["tags"] = others


def _differs(change: Change, song: Mapping[Any, Any]) -> bool:
    # A credit that the file leaves empty is made from its list of artists.
    derived = {"artist"} if change.get("artists") and not change.get("artist") else set()
    return any(
        (change[name] or None) != (song[name] or None) for name in change.keys() & song.keys() - derived
    )
