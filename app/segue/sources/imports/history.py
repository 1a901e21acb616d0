"""Importing one listener's history from another service."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from more_itertools import chunked
from sqlalchemy import Connection, bindparam, delete, update

from segue.core.listen import Listen
from segue.db import tables
from segue.formats.histories.fields import ListenError
from segue.formats.histories.listens import Note, ParsedListen, Private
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

LISTENS_PER_CHUNK = 5000
SORTED_AT_A_TIME = 400_000


def import_history(job: Job) -> dict[str, Any]:
    with uploaded(job) as (path, dialect):
        entries: Iterable[Entry] = read_history(path, dialect=dialect)
        # Version 0.1.0 wrote in another order, and counted no private plays. Starting again is harmless.
        if (report := resumed(job)) is None or "private" not in report.tallies:
            report = Report(tallies={"private": 0, "repeats": 0, "unmatched": 0, "songs_created": 0})
            entries = _survey(job, read_history(path, dialect=dialect)) or entries
        write_in_chunks(
            job, report, _by_song(entries), LISTENS_PER_CHUNK, partial(_record, job=job, report=report)
        )
    return report.result()


def _survey(job: Job, entries: Iterable[Entry]) -> list[Entry] | None:
    """Read it all before writing any, so that a refused file changes nothing. A small one is kept."""
    kept, total = [], 0
    for some in chunked(entries, LISTENS_PER_CHUNK):
        total += len(some)
        kept += some if total <= SORTED_AT_A_TIME else []
        job.progress(0, total)
    return kept if total <= SORTED_AT_A_TIME else None


def _by_song(entries: Iterable[Entry]) -> Iterator[Entry]:
    """With a song's listens together, it is matched and counted once, and not in every chunk."""

    def song(entry: Entry) -> tuple[str, str]:
        listen = entry.outcome
        return (listen.artist, listen.title) if isinstance(listen, ParsedListen) else ("", "")

    for some in chunked(entries, SORTED_AT_A_TIME):
        yield from sorted(some, key=song)


def _record(db: Connection, entries: list[Entry], *, job: Job, report: Report) -> None:
    user = job.params["user"]
    listens, skips = list[Listen](), list[Listen]()
    for entry in entries:
        match outcome := entry.outcome:
            case None:
                report.skipped += 1
            case Private():
                report.tallies["private"] += 1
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
    _drop_misdated(db, job.user_key, entries)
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


def _drop_misdated(db: Connection, user_key: int | None, entries: list[Entry]) -> None:
    """Earlier versions stored an offline play at the time of its report, and it must not now count twice."""
    outcomes = (entry.outcome for entry in entries)
    late = [
        {
            "at": listen.reported_at,
            "source": listen.source,
            "title": listen.title,
            "ms_played": listen.ms_played,
        }
        for listen in outcomes
        if isinstance(listen, ParsedListen) and listen.reported_at and not listen.is_skip
    ]
    if late:
        same = (tables.listens.c[name] == bindparam(name) for name in late[0])
        db.execute(delete(tables.listens).where(tables.listens.c.user_key == user_key, *same), late)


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
