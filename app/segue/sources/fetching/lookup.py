"""The job that asks each provider in turn for the songs that have no audio."""

import time
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, select, update

from segue.core.errors import Problem
from segue.db.counting import count
from segue.db.tables import Record, songs
from segue.db.transactions import reading
from segue.db.upserts import upsert_row
from segue.jobs.running import Job, Later
from segue.jobs.waves import wave_size
from segue.library.analysis.service import request_analysis
from segue.sources.fetching import manifest, pacing
from segue.sources.fetching.errors import FetchError, NoClip, TryAgain
from segue.sources.fetching.jobs import ANALYSE_URL
from segue.sources.fetching.providers import Track, get_provider
from segue.sources.fetching.tables import clips

# So many failures in a row mean that the provider is down or refuses the key, not that the songs are odd.
MOST_FAILURES_IN_A_ROW = 10


@dataclass
class Place:
    """How far the job has come."""

    began_at: float = field(default_factory=time.time)
    provider: int = 0
    # The last song asked for, or None before the songs have been counted.
    after: int | None = None
    tries: int = 0


def fetch_from_providers(job: Job) -> dict[str, Any]:
    place, providers = Place(**job.checkpoint or {}), job.params["providers"]
    while place.provider < len(providers):
        job.wait_for_turn()
        name = providers[place.provider]
        failed_before = place.began_at - job.params["rest_s"]
        wanted = manifest.is_wanted(name, failed_before=failed_before, again=job.params["again"])
        with reading() as db:
            if place.after is None:
                place.after, job.total = 0, job.done + count(db, select(songs.c.key).where(wanted))
            _stop_if_failing(db, name, place)
            asked = select(songs, manifest.question.label("question")).where(
                wanted, songs.c.key > place.after
            )
            wave = db.execute(asked.order_by(songs.c.key).limit(wave_size(db, ANALYSE_URL))).all()
        for song in wave:
            _look_up(job, place, song, wanted)
        if not wave:
            place.provider, place.after = place.provider + 1, None
    with reading() as db:
        return manifest.summary(db, place.began_at)


def _look_up(job: Job, place: Place, song: Record, wanted: ColumnElement[bool]) -> None:
    name = job.params["providers"][place.provider]
    provider = get_provider(name)
    outcome: Track | FetchError
    try:
        outcome = provider.find(song)
    except FetchError as error:
        outcome = error
    with job.chunk() as db:
        place.tries += 1
        if not isinstance(outcome, TryAgain) or place.tries == pacing.MOST_TRIES:
            # The song may have been given audio, or taken down, while the provider was asked.
            if db.scalar(select(songs.c.key).where(songs.c.key == song.key, wanted)):
                _record(db, job, name, song, outcome)
            place.after, place.tries = song.key, 0
            job.done += 1
            job.total = max(job.total or 0, job.done)
        job.checkpoint = asdict(place)
    if place.tries:
        raise Later(pacing.backoff_s(place.tries))


def _record(db: Connection, job: Job, name: str, song: Record, outcome: Track | FetchError) -> None:
    entry: dict[str, Any] = dict.fromkeys(("track", "artist", "title", "url", "reason"))
    if isinstance(outcome, Track):
        entry |= {"track": outcome.id, "artist": outcome.artist, "title": outcome.title, "url": outcome.url}
        audio = f"{name}:{outcome.id}"
        entry["state"] = "analysed" if (song.audio, song.analysis) == (audio, "done") else "pending"
        if entry["state"] == "pending":
            db.execute(update(songs).where(songs.c.key == song.key).values(audio=audio))
            request_analysis(db, [song.key], parent=job.id)
    else:
        entry |= {"state": "skipped" if isinstance(outcome, NoClip) else "failed", "reason": str(outcome)}
    entry |= {"question": song.question, "at": time.time()}
    db.execute(clips.delete().where(clips.c.song_key == song.key, clips.c.provider == name))
    upsert_row(db, clips, {"song_key": song.key, "provider": name, **entry})


def _stop_if_failing(db: Connection, name: str, place: Place) -> None:
    latest = select(clips.c.provider, clips.c.state, clips.c.reason, clips.c.at).order_by(clips.c.key.desc())
    failures = [
        entry.reason
        for entry in db.execute(latest.limit(MOST_FAILURES_IN_A_ROW))
        if (entry.provider, entry.state) == (name, "failed") and entry.at >= place.began_at
    ]
    if len(failures) == MOST_FAILURES_IN_A_ROW:
        raise Problem(f"Stopped after {len(failures)} songs in a row failed at {name}: {failures[0]}")
