"""Importing one listener's history from another service."""

from functools import partial
from typing import Any

from sqlalchemy import Connection, update

from segue.core.listen import Listen
from segue.formats.histories.fields import ListenError
from segue.formats.histories.listens import Note, Private
from segue.formats.histories.reader import Entry, read_history
from segue.jobs.running import Job
from segue.jobs.tables import jobs
from segue.library.ingest.saving import save_songs
from segue.library.listeners.listens import record_listens
from segue.library.listeners.matches import match_songs
from segue.library.listeners.service import ensure_users
from segue.library.songs.matching import recording_key
from segue.library.songs.service import find_songs
from segue.sources.imports.reports import Report, resumed, uploaded, write_in_chunks

LISTENS_PER_CHUNK = 1000


def import_history(job: Job) -> dict[str, Any]:
    with uploaded(job) as (path, dialect):
        if (report := resumed(job)) is None:
            report = Report(tallies={"private": 0, "repeats": 0, "unmatched": 0, "songs_created": 0})
            # Read it all before writing any, so that a file which is refused changes nothing.
            for total, _ in enumerate(read_history(path, dialect=dialect), 1):
                job.progress(0, total)
        write = partial(_record, job=job, report=report)
        write_in_chunks(job, report, read_history(path, dialect=dialect), LISTENS_PER_CHUNK, write)
    return report.result()


def _record(db: Connection, entries: list[Entry], *, job: Job, report: Report) -> None:
    user = job.params["user"]
    listens, skips = list[Listen](), list[Listen]()
    for entry in entries:
        match outcome := entry.outcome:
            case None:
                report.skipped += 1
            case Private():
                report.tallies["private"] = report.tallies.get("private", 0) + 1
            case Note():
                report.note(outcome.text)
            case ListenError():
                report.reject(entry.line, str(outcome), entry.file)
            case _:
                (skips if outcome.is_skip else listens).append(outcome.by(user))
    if job.user_key is None and (listens or skips):
        # Only now is there a listener, and erasing them must find this job.
        job.user_key = ensure_users(db, [user])[user]
        db.execute(update(jobs).where(jobs.c.id == job.id).values(user_key=job.user_key))
    if listens:
        if job.params["create_songs"]:
            report.tallies["songs_created"] += _create_songs(db, listens)
        recorded = record_listens(db, listens)
        report.imported += len(listens)
        report.tallies["repeats"] += len(listens) - recorded.stored
        report.tallies["unmatched"] += recorded.unmatched
    if skips:
        record_listens(db, skips)
        report.skipped += len(skips)


def _create_songs(db: Connection, listens: list[Listen]) -> int:
    """The id comes from the names, so that every import, on any installation, makes the same song."""
    recordings = [recording_key(listen.artist, listen.title) for listen in listens]
    matches = match_songs(db, [listen.mbid for listen in listens], recordings)
    new: dict[str, dict[str, Any]] = {}
    for listen, recording, match in zip(listens, recordings, matches, strict=True):
        if recording and not match:
            fields = {
                name: getattr(listen, name) for name in ("artist", "title", "album", "mbid", "duration_s")
            }
            new.setdefault(f"heard-{recording}", fields)
    # One that is there and did not match has since been renamed, and must keep its new names.
    renamed = find_songs(db, new)
    return len(save_songs(db, [{"id": id_, **song} for id_, song in new.items() if id_ not in renamed]).keys)
