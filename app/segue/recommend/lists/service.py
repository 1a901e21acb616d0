"""Lists of songs, for the routes, for mixes and for search by clip."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from sqlalchemy import Connection

from segue.db.transactions import reading
from segue.engine import ranking, sound
from segue.engine.compiling import compile_kernels
from segue.engine.inputs import By, Floats, Ints, Query, Vectors
from segue.http.callers import Caller
from segue.library.songs.service import find_songs
from segue.library.songs.vectors import list_spaces
from segue.recommend.lists import privacy
from segue.recommend.lists.catalogue import space_id
from segue.recommend.lists.current import current
from segue.recommend.lists.draws import Answer, Browsing, Draw, items_of
from segue.recommend.lists.listener_plays import read_listener, read_listeners
from segue.recommend.lists.pools import Narrowing, pool_for
from segue.recommend.lists.schemas import ListOptions
from segue.recommend.lists.serving_index import ServingIndex


def recommend(
    user: str | None,
    options: ListOptions,
    *,
    caller: Caller | None = None,
    cursor: str | None = None,
    candidates: list[str] | None = None,
    like: tuple[str, By] | None = None,
    within: Narrowing | None = None,
    seeds_alone: bool = False,
    radio: bool = False,
    sitting: bool = False,
) -> Answer:
    """One page for a listener, for the seeds or genres of `Steering` options, or for both.

    With `seeds_alone` the listener's rules hold, but their history is not used. A `caller` that is bound
    to a listener gets that listener's rules and view of the songs in any case. `Draw.answer` has the rest.
    """
    viewer = caller.user_key if caller else None
    options = privacy.for_listener(options, viewer)
    with reading() as db:
        listener = read_listener(db, user or (caller.user if caller else None))
    if seeds_alone or user is None:
        listener = listener._replace(history=listener.history[:, :0])
    # The lock first: requests that held connections while they waited for it would leave none for others.
    with current.lock, reading() as db:
        draw = Draw(db, current.level_with(db, listener), user, listener, options, viewer)
        return draw.serve(
            cursor=cursor,
            candidates=candidates,
            like=like,
            within=within,
            radio=radio,
            sitting=sitting,
        )


@contextmanager
def browse(user: str | None, options: ListOptions, within: Narrowing | None = None) -> Iterator[Browsing]:
    """For lists that are not rankings. Every other list waits until the block ends."""
    with reading() as db:
        listener = read_listener(db, user)
    with current.lock:
        with reading() as db:
            browsing = Draw(db, current.level_with(db, listener), user, listener, options).browsing(within)
        yield browsing


@contextmanager
def looking_up(ids: Sequence[str]) -> Iterator[tuple[ServingIndex, Ints]]:
    """The index and these songs' rows in it, or NONE. Every other list waits until the block ends."""
    with current.lock:
        with reading() as db:
            index, keys = current.level_with(db, read_listener(db, None)), find_songs(db, ids)
        yield index, index.listing.rows_of(np.array([keys.get(song, 0) for song in ids], np.int64))


def recommend_at_once(db: Connection, user: str, options: ListOptions) -> Answer | None:
    """A first page, unless that means waiting for a snapshot, for many changed songs or for a turn."""
    listener = read_listener(db, user)
    if not current.lock.acquire(blocking=False):
        return None
    try:
        if not current.is_near(db, listener):
            return None
        return Draw(db, current.level_with(db, listener), user, listener, options).serve()
    finally:
        current.lock.release()


def recommend_together(asked: Sequence[tuple[str, ListOptions]]) -> list[Answer | Exception]:
    """First pages that share a round trip to PostgreSQL. A fault in one is that one's alone."""
    answers: list[Answer | Exception] = []
    with current.lock, reading() as db:
        for (user, options), listener in zip(
            asked, read_listeners(db, [user for user, _ in asked]), strict=True
        ):
            try:
                answers.append(Draw(db, current.level_with(db, listener), user, listener, options).serve())
            except Exception as error:
                answers.append(error)
    return answers


def prepare() -> None:
    """With no snapshot, loading would mean reading every song, which may never be needed."""
    with current.lock:
        compile_kernels()
        with reading() as db:
            if (nobody := read_listener(db, None)).snapshot:
                current.level_with(db, nobody)


def nearest_to_clip(space: str, embedding: Floats, n: int) -> list[dict[str, Any]]:
    """The songs nearest to an embedding, among those that have one in the same space."""
    with current.lock, reading() as db:
        clip = Vectors(np.zeros(1, np.int32), embedding[None])
        spaces = {space_id(known): clip for known in list_spaces(db) if known.name == space}
        index = current.level_with(db, read_listener(db, None))
        vector = sound.encode(index.snapshot.sound.encoders, spaces, 1)[0]
        pool, barred = pool_for(index, ListOptions(), db=db)
        query = Query(n=n, max_per_artist=0, pool=pool, exclude=barred)
        nearest = ranking.sounding_like(index.snapshot, vector, query)
        return [item for item in items_of(index, nearest) if item["reason"]["kind"] == "sounds_like"]
