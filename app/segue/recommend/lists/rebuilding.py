"""The job that builds a snapshot and publishes it."""

import time
from typing import Any

import numpy as np
from more_itertools import sliced
from scipy import sparse
from sqlalchemy import Column, Connection, select, update

from segue.db.integers import read_integers
from segue.db.tables import listens, plays, songs, state, users
from segue.db.transactions import reading
from segue.engine.inputs import NONE, Ints
from segue.engine.ratings import LIKED
from segue.engine.sessions import SESSIONS_BELOW, sessions_of
from segue.engine.stopwatch import Stopwatch
from segue.jobs.running import Job
from segue.library.songs.vectors import genre_space
from segue.recommend.lists import store
from segue.recommend.lists.catalogue import read_songs
from segue.recommend.lists.serving_index import ServingIndex

IDS_PER_READ = 50_000
LISTENERS_PER_READ = 2000
STEPS = 9


def rebuild_snapshot(job: Job) -> dict[str, Any]:
    """Until the last step, nothing that a server reads has changed, so the job may die at any point."""
    stopwatch = Stopwatch(lambda _step: job.progress(len(stopwatch.seconds), STEPS))
    with stopwatch("songs"), reading() as db:
        # Read first: servers take in again whatever changes from here on.
        revision = db.execute(select(state.c.songs_revision)).scalar_one()
        labels = space.labels if (space := genre_space(db)) else []
        keys = _keys_by_id(db, songs.c.key, songs.c.id, ~songs.c.deleted)
        catalogue = read_songs(db, keys, labels)
    with stopwatch("plays"), reading() as db:
        columns = _places(keys)
        listeners = _keys_by_id(db, users.c.key, users.c.id)
        liked = _read_plays(db, listeners, columns, len(keys))
        few = liked.shape[0] < SESSIONS_BELOW
        sessions = _read_sessions(db, listeners, columns, len(keys)) if few else None

    index = ServingIndex.build(
        catalogue, liked, labels=labels, revision=revision, sessions=sessions, stopwatch=stopwatch
    )
    with stopwatch("saving"):
        name = store.upload(index, job.id)
    info = {"name": name, "built_at": time.time(), "songs": len(keys), "listeners": liked.shape[0]}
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
    """Play counts, with a row for each listener who has any. A like counts as a play; a dislike, as none."""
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
    matrix = sparse.csr_array((count.astype(np.float32), (row, column)), shape=(len(listeners), song_count))
    return matrix[np.flatnonzero(np.diff(matrix.indptr))]


def _read_sessions(db: Connection, listeners: list[int], columns: Ints, song_count: int) -> sparse.csr_array:
    timed = select(listens.c.key, listens.c.user_key, listens.c.song_key, listens.c.at).order_by(
        listens.c.key
    )
    timed = timed.where(~listens.c.skipped, listens.c.at.is_not(None), listens.c.song_key.is_not(None))
    pages, last = [np.empty((0, 4), np.int64)], 0
    while page := db.execute(timed.where(listens.c.key > last).limit(IDS_PER_READ)).all():
        pages.append(np.array([tuple(row) for row in page], np.int64))
        last = page[-1].key
    _, user_keys, song_keys, at = np.concatenate(pages).T
    rows, played = _places(listeners).take(user_keys, mode="clip"), columns.take(song_keys, mode="clip")
    known = (rows != NONE) & (played != NONE)
    return sessions_of(rows[known], played[known], at[known], song_count)
