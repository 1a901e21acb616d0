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
from segue.library.listeners.matches import Names, match_names
from segue.library.listeners.service import ensure_users
from segue.library.songs.identity import Identity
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
            report.tallies["songs_created"] += create_songs(db, listens)
        recorded = record_listens(db, listens)
        report.imported += len(listens)
        report.tallies["repeats"] += len(listens) - recorded.stored
        report.tallies["unmatched"] += recorded.unmatched
    if skips:
        record_listens(db, skips)
        report.skipped += len(skips)


def create_songs(db: Connection, listens: list[Listen]) -> int:
    """Make a song for the listens that match none, and say how many were made."""
    heard = list(dict.fromkeys(map(Names.of, listens)))
    matches, new = match_names(db, heard), dict[str, Names]()
    for names in heard:
        if not matches[names].song_key and (song_id := _heard_id(names)):
            new.setdefault(song_id, names)
    # One that is there and did not match has since been renamed, and must keep its new names.
    renamed = find_songs(db, new)
    changes = [{"id": song_id, **names._asdict()} for song_id, names in new.items() if song_id not in renamed]
    return len(save_songs(db, changes, origin="history").keys)


def _heard_id(names: Names) -> str | None:
    """The id comes from the names, so that every import, on any installation, makes the same song."""
    if not (key := recording_key(names.artist, names.title)):
        return None
    identity = Identity.of(names._asdict(), {})
    return f"heard-{key}-{identity.album:x}" if identity.generic and identity.album else f"heard-{key}"
