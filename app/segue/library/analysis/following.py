"""The schedule that analyses songs again after a change of model, or an upgrade that hears more."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select

from segue.audio.model import read_model_info
from segue.core.settings import get_settings
from segue.core.units import HOUR_S
from segue.db.tables import Record, songs, vectors
from segue.db.transactions import reading, writing
from segue.jobs.kinds import Schedule
from segue.jobs.service import is_open
from segue.jobs.tables import jobs
from segue.library.analysis.jobs import ANALYSE
from segue.library.analysis.model import get_analyser
from segue.library.analysis.service import analyse_again
from segue.library.songs.vectors import drop_vectors, list_spaces

# The queue is filled up to this, so that new songs never wait behind a whole library.
MOST_OPEN_JOBS = 500
# How long to leave the songs whose audio was out of reach.
RETRY_S = 6 * HOUR_S
LONGEST_REST_S = 30


@dataclass(frozen=True)
class _Round:
    """A walk through the songs, in the order of their keys."""

    after: int = 0
    rests_until: float = 0
    dropped_old_vectors: bool = False


def _follow_model(walk: _Round | None) -> _Round:
    walk, started = walk or _Round(), time.monotonic()
    if started < walk.rests_until:
        return walk

    with reading() as db:
        waiting = select(jobs.c.params).where(jobs.c.queue == ANALYSE.queue, is_open).limit(MOST_OPEN_JOBS)
        queued = db.scalars(waiting).all()
        if len(queued) == MOST_OPEN_JOBS:
            return walk
        wave = _outdated(db, after=walk.after, most=MOST_OPEN_JOBS - len(queued))
        left_behind = not wave and walk.after and _outdated(db, after=0, most=1)
    if wave:
        taken = {params.get("song") for params in queued if params}  # By another worker's round.
        with writing() as db:
            analyse_again(db, [song for song in wave if song.key not in taken])
        return _Round(after=wave[-1].key)
    # Finding nothing reads every song, so a large catalogue is searched less often.
    rested = started + min(100 * (time.monotonic() - started), LONGEST_REST_S)
    if any(params and params.get("again") for params in queued):
        return replace(walk, rests_until=rested)
    if not walk.dropped_old_vectors:
        _drop_old_vectors()
    return _Round(rests_until=started + RETRY_S if left_behind else rested, dropped_old_vectors=True)


def _outdated(db: Connection, *, after: int, most: int) -> Sequence[Record]:
    ended = songs.c.analysis.in_(("done", "failed")) & (songs.c.analysed_by != get_analyser())
    chosen = select(*songs.c["key", "audio", "analysis"]).where(ended, songs.c.audio.is_not(None))
    return db.execute(
        chosen.where(~songs.c.missing, songs.c.key > after).order_by(songs.c.key).limit(most)
    ).all()


def _drop_old_vectors() -> None:
    """They serve until the last song is done. A song whose audio could not be had again keeps them."""
    model = read_model_info(get_settings().model).name
    with reading() as db:
        old = [space.name for space in list_spaces(db) if not space.imported and space.name != model]
    for space in old:
        with writing() as db:
            drop_vectors(
                db, space, db.scalars(select(vectors.c.song_key).where(vectors.c.space == model)).all()
            )


FOLLOW_MODEL = Schedule("follow-model", 3, _follow_model)
