"""Jobs that fetch clips, and the schedule that asks enabled providers for new songs."""

import time
from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, exists, select

from segue.core.clock import SKEW_S
from segue.core.units import DAY_S, HOUR_S
from segue.db.tables import Record, songs, state
from segue.db.transactions import reading, writing
from segue.jobs.kinds import Kind, Schedule
from segue.jobs.service import any_open, enqueue
from segue.jobs.tables import jobs
from segue.library.analysis.state import record_failure
from segue.library.songs.audio import AudioSource
from segue.sources.fetching.manifest import is_wanted, record_failed_clip
from segue.sources.fetching.settings import get_fetch_settings

# How long the schedule leaves alone a song whose clip could not be had.
FAILED_SONG_REST_S = DAY_S


def _clip_kind(scheme: str, on_failure: Callable[[Connection, Record], None]) -> Kind:
    return Kind(f"analyse-{scheme}", queue="gpu", batch=8, on_failure=on_failure)


ANALYSE_URL = _clip_kind("url", record_failure)
ANALYSE_7DIGITAL = _clip_kind("7digital", record_failed_clip)
ANALYSE_DEEZER = _clip_kind("deezer", record_failed_clip)
CLIP_SOURCES = [
    AudioSource("url", ANALYSE_URL),
    AudioSource("7digital", ANALYSE_7DIGITAL),
    AudioSource("deezer", ANALYSE_DEEZER),
]
FETCH = Kind("fetch", for_admins=True)


def _fetch_for_new_songs(checked: list[Any] | None) -> list[Any] | None:
    """The catalogue is searched only when it or the providers have changed, and once an hour."""
    if not (providers := get_fetch_settings().enabled_providers()):
        return None
    now, is_fetch = time.time(), (jobs.c.queue == FETCH.queue) & (jobs.c.kind == FETCH.name)
    with reading() as db:
        moment = [db.scalar(select(state.c.songs_revision)), providers, now // HOUR_S]
        # Starting again at once would undo a cancellation, or press a provider that is down.
        stopped = exists().where(
            jobs.c.state.in_(("failed", "cancelled")),
            is_fetch,
            jobs.c.finished_at.between(now - HOUR_S, now + SKEW_S),
        )
        if moment == checked or any_open(db, is_fetch) or db.scalar(select(stopped)):
            return checked
        wanted = (is_wanted(name, failed_before=now - FAILED_SONG_REST_S) for name in providers)
        due = any(db.scalar(select(songs.c.key).where(condition).limit(1)) for condition in wanted)
    if due:
        with writing() as db:
            if not any_open(db, is_fetch):
                enqueue(db, FETCH, {"providers": providers, "again": False, "rest_s": FAILED_SONG_REST_S})
    return moment


FETCH_FOR_NEW_SONGS = Schedule("fetch-for-new-songs", 5, _fetch_for_new_songs)
