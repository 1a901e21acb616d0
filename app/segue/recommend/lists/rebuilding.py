"""The job that builds a snapshot and publishes it."""

import time
from typing import Any

import numpy as np
from more_itertools import sliced
from scipy import sparse
from sqlalchemy import BigInteger, Column, Connection, Integer, cast, select, update

from segue.db.integers import read_integers
from segue.db.tables import listens, plays, songs, state, users
from segue.db.transactions import reading
from segue.engine import build
from segue.engine.inputs import NONE, Ints, Listens
from segue.engine.log import Log
from segue.engine.ratings import LIKED
from segue.engine.settings import SETTINGS
from segue.engine.stopwatch import Stopwatch
from segue.jobs.running import Job
from segue.library.songs.vectors import genre_space
from segue.recommend.lists import store
from segue.recommend.lists.catalogue import read_songs
from segue.recommend.lists.serving_index import ServingIndex, has_row
from segue.recommend.lists.trending import last_listen

IDS_PER_READ = 50_000
LISTENERS_PER_READ = 2000
LISTENS_PER_READ = 200_000
STEPS = build.STEPS + 3


def rebuild_snapshot(job: Job) -> dict[str, Any]:
    """Until the last step, nothing that a server reads has changed, so the job may die at any point."""
    stopwatch = Stopwatch(lambda _step: job.progress(len(stopwatch.seconds), STEPS))
    with stopwatch("songs"), reading() as db:
        # Read first: servers take in again whatever changes from here on.
        revision = db.execute(select(state.c.songs_revision)).scalar_one()
        labels = space.labels if (space := genre_space(db)) else []
        keys = _keys_by_id(db, songs.c.key, songs.c.id, has_row)
        deleted = np.intersect1d(keys, db.scalars(select(songs.c.key).where(songs.c.deleted)).all())
        catalogue = read_songs(db, keys, labels)
    with stopwatch("plays"), reading() as db:
        columns, last = _places(keys), last_listen(db)
        listeners = _keys_by_id(db, users.c.key, users.c.id)
        liked = _read_plays(db, listeners, columns, len(keys))
        log = Log.of(
            liked, *_read_listens(db, _places(listeners), columns, last), np.array(listeners, np.int64)
        )
        del liked

    index = ServingIndex.build(
        catalogue,
        log,
        labels=labels,
        revision=revision,
        deleted=deleted.astype(np.int64).tolist(),
        last_listen=last,
        stopwatch=stopwatch,
    )
    with stopwatch("saving"):
        name = store.upload(index, job.id)
    info = {
        "name": name,
        "built_at": time.time(),
        "songs": len(keys) - len(deleted),
        "listeners": len(log.keys),
    }
    info |= {"held_out": index.snapshot.quality, "seconds": stopwatch.seconds}
    with job.chunk() as db:
        current = db.scalar(select(state.c.snapshot))
        if current is None or store.job_of(current) <= store.job_of(name):
            db.execute(update(state).values(snapshot=name, snapshot_info=info))
            current = name
    store.remove_all_but(current)
    return {fact: value for fact, value in info.items() if fact != "built_at"}


def _keys_by_id(db: Connection, key: Column[int], id_: Column[str], *where: Any) -> list[int]:
    """In the order of the ids, so that the same data gives the same snapshot in any database."""
    keys: dict[str, int] = {}
    last = 0
    query = select(id_, key).where(*where).order_by(key).limit(IDS_PER_READ)
    while page := db.execute(query.where(key > last)).all():
        keys.update(page)
        last = page[-1][1]
    return [keys[name] for name in sorted(keys)]


def _places(keys: list[int]) -> Ints:
    """By key, its place in the list, or NONE. Index it with `mode="clip"`, for keys made since."""
    places = np.full(max(keys, default=0) + 2, NONE, np.int32)
    places[keys] = np.arange(len(keys))
    return places


def _read_plays(db: Connection, listeners: list[int], columns: Ints, song_count: int) -> sparse.csr_array:
    """Play counts, listeners x songs. A like counts as a play; a dislike, as none."""
    rows = _places(listeners)
    positive = (plays.c.rating >= LIKED) | ((plays.c.rating == 0) & (plays.c.plays > 0))
    query = select(*plays.c["user_key", "song_key", "plays"]).where(positive)
    parts = [np.empty((3, 0), np.int32)]
    for page in sliced(sorted(listeners), LISTENERS_PER_READ):
        user_keys, song_keys, counts = read_integers(
            db, query.where(plays.c.user_key.between(page[0], page[-1]))
        )
        part = np.stack((rows[user_keys], columns.take(song_keys, mode="clip"), counts.clip(1, 2**31 - 1)))
        parts.append(part[:, (part != NONE).all(axis=0)].astype(np.int32))
    row, column, count = np.concatenate(parts, axis=1)
    parts.clear()
    return sparse.csr_array((count.astype(np.float32), (row, column)), shape=(len(listeners), song_count))


def _read_listens(db: Connection, rows: Ints, columns: Ints, last_key: int) -> tuple[Ints, Listens]:
    """The latest timed listens, oldest first, and the row of each one's listener."""
    at_ms, skipped = cast(listens.c.at * 1000, BigInteger).label("at_ms"), cast(listens.c.skipped, Integer)
    timed = select(*listens.c["key", "user_key", "song_key"], at_ms, skipped)
    timed = timed.where(listens.c.at.is_not(None), listens.c.song_key.is_not(None))
    most, pages = SETTINGS.sittings.listens_kept, [np.empty((4, 0), np.int64)]

    def latest() -> np.ndarray:
        found = np.concatenate(pages, axis=1)
        return found.take(np.argsort(found[2], kind="stable")[-most:], axis=1)

    for start in range(0, last_key, LISTENS_PER_READ):
        page = timed.where(listens.c.key.between(start + 1, min(start + LISTENS_PER_READ, last_key)))
        keys, user_keys, song_keys, *rest = read_integers(db, page)
        found = np.stack((rows.take(user_keys, mode="clip"), columns.take(song_keys, mode="clip"), *rest))
        found = found.take(np.argsort(keys), axis=1)
        pages.append(found[:, (found[:2] != NONE).all(axis=0)])
        if sum(page.shape[1] for page in pages) > most * 3 // 2:
            pages = [latest()]
    listeners, played, at, was_skipped = latest()
    at = np.minimum(at // 1000, int(time.time()))  # a phone's clock may run years ahead
    return listeners.astype(np.int32), Listens(played.astype(np.int32), at, was_skipped > 0)
