"""What each provider had for each song, and which songs it has yet to be asked for."""

import time
from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, exists, func, select, type_coerce, update

from segue.db.tables import Record, songs
from segue.library.analysis.state import drop_unheard_audio, record_failure
from segue.sources.fetching.tables import clips

# All that a provider goes by. When it changes, the provider is asked again.
_artist, _title, _ids = (
    func.coalesce(type_coerce(column, Text), "") for column in songs.c["artist", "title", "provider_ids"]
)
question = _artist + "|" + _title + "|" + _ids


def is_wanted(provider: str, *, failed_before: float, again: bool = False) -> ColumnElement[bool]:
    """The songs to ask a provider for. The names of hidden songs are sent nowhere."""
    entry = (clips.c.song_key == songs.c.key, clips.c.provider == provider)
    answered = exists().where(
        *entry,
        clips.c.question == question,
        (clips.c.state != "failed") | (clips.c.at >= failed_before),
        clips.c.state.not_in(["skipped"] if again else []),
    )
    lacks_audio = songs.c.audio.is_(None) | songs.c.audio.startswith(f"{provider}:")
    return lacks_audio & songs.c.new_audio.is_(None) & ~songs.c.hidden & ~songs.c.deleted & ~answered


def settle(db: Connection, params: dict[str, Any], state: str, reason: str | None = None) -> None:
    """Record how a clip's job ended. A song that got no vectors is left free for the next provider."""
    provider, _, track = params["audio"].partition(":")
    entry = (clips.c.song_key == params["song"], clips.c.provider == provider, clips.c.track == track)
    db.execute(update(clips).where(*entry).values(state=state, reason=reason, at=time.time()))
    if reason:
        drop_unheard_audio(db, params)


def record_failed_clip(db: Connection, job: Record) -> None:
    """The `on_failure` of providers' analysis jobs."""

    settle(db, job.params, "failed", job.error or "The fetch was cancelled.")
    record_failure(db, job)


def summary(db: Connection, since: float) -> dict[str, int]:
    """Songs by their best outcome at any provider. The best is also the first in the alphabet."""
    best = (
        select(func.min(clips.c.state).label("state")).where(clips.c.at >= since).group_by(clips.c.song_key)
    )
    outcome = best.subquery().c.state
    counted = dict(db.execute(select(outcome, func.count()).group_by(outcome)).all())
    return {state: counted.get(state, 0) for state in ("analysed", "skipped", "failed")}
