"""Fit the profiles that are due, in chunks that any worker may take."""

from collections.abc import Iterable, Iterator, Sequence

from more_itertools import chunked
from sqlalchemy import func, select

from segue.db.dialect import among
from segue.db.tables import plays, state, users
from segue.db.transactions import reading
from segue.engine.eda import METHODS, Method, fit_profiles
from segue.jobs.running import Job
from segue.jobs.service import enqueue
from segue.jobs.wakeup import live_workers
from segue.library.songs.vectors import genre_space
from segue.recommend.profiles.device import eda_device
from segue.recommend.profiles.jobs import FIT_CHUNK, FIT_GPU_CHUNK
from segue.recommend.profiles.likes import read_likes
from segue.recommend.profiles.staleness import is_stale
from segue.recommend.profiles.storing import Source, store_profiles

# A chunk's size is counted in rows of history, and each listener costs as much as this many more.
ROWS_PER_LISTENER = 100
CHUNK_ROWS = 250_000
GPU_CHUNK_ROWS = 3_000_000
# With fewer listeners, starting a GPU's kernels takes longer than the CPU's whole job.
GPU_LISTENERS = 3000
LISTENERS_PER_SCAN = 2000
LISTENERS_PER_WRITE = 1000


def rebuild_profiles(job: Job) -> dict[str, int]:
    """Fit the stale profiles, or with `force` the fresh ones too. More than one chunk is shared out."""
    if job.checkpoint is None:
        with reading() as db:
            on_gpu = any(worker.device == "cuda" and worker.slots.get("gpu") for worker in live_workers(db))
        chunks = list(_chunks(_due(job), GPU_CHUNK_ROWS if on_gpu else CHUNK_ROWS))
        if not chunks or (len(chunks) == 1 and len(chunks[0]) < GPU_LISTENERS):
            return _fit(job, chunks[0] if chunks else [])
        with job.chunk() as db:
            kind = FIT_GPU_CHUNK if on_gpu else FIT_CHUNK
            each = ({"users": keys, "method": job.params["method"]} for keys in chunks)
            job.checkpoint = {"first": min(enqueue(db, kind, params, parent=job.id).id for params in each)}
    return {"profiles": sum(part.result["profiles"] for part in job.wait_for_parts(job.checkpoint["first"]))}


def fit_listeners(job: Job) -> dict[str, int]:
    return _fit(job, job.params["users"])


def _methods(job: Job) -> Sequence[Method]:
    return [job.params["method"]] if job.params["method"] else METHODS


def _due(job: Job) -> Iterator[tuple[int, int]]:
    """The key of each listener to fit, and the length of their history."""
    with reading() as db:
        space = genre_space(db)
        last_key = db.scalar(select(func.max(users.c.key)))
        if space is None or last_key is None:
            return
        length = select(func.count()).where(plays.c.user_key == users.c.key).scalar_subquery()
        query = select(users.c.key, length).order_by(users.c.key)
        if job.params["users"] is not None:
            query = query.where(among(db, users.c.key, job.params["users"]))
        if not job.params["force"]:
            query = query.where(is_stale(space.name, _methods(job)))
        for start in range(0, last_key + 1, LISTENERS_PER_SCAN):
            yield from db.execute(
                query.where(users.c.key.between(start, start + LISTENERS_PER_SCAN - 1))
            ).all()
            job.progress(0)


def _chunks(due: Iterable[tuple[int, int]], size: int) -> Iterator[list[int]]:
    keys: list[int] = []
    rows = 0
    for key, length in due:
        keys.append(key)
        rows += length + ROWS_PER_LISTENER
        if rows >= size:
            yield keys
            keys, rows = [], 0
    if keys:
        yield keys


def _fit(job: Job, user_keys: Sequence[int]) -> dict[str, int]:
    with reading() as db:
        # Revisions are read before the data, so a change in between leaves the profile stale.
        songs_revision = db.execute(select(state.c.songs_revision)).scalar_one()
        revisions = select(users.c.key, users.c.revision).where(among(db, users.c.key, user_keys))
        user_revisions = dict(db.execute(revisions).all())
        keys, space = sorted(user_revisions), genre_space(db)
        if space is None or not keys:
            return {"profiles": 0}
        liked, genres = read_likes(db, keys, space.labels)
    source = Source(space, songs_revision, user_revisions)
    device = eda_device() if job.kind is FIT_GPU_CHUNK and len(keys) >= GPU_LISTENERS else "cpu"
    for method in _methods(job):
        fitted = fit_profiles(liked, genres, method=method, device=device)
        for rows in chunked(enumerate(keys), LISTENERS_PER_WRITE):
            with job.chunk() as db:
                store_profiles(db, source, method, fitted, rows)
    return {"profiles": len(keys)}
