"""Lists of songs, for the routes, for mixes and for search by clip."""

import secrets
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from segue.core.metrics import count_list
from segue.core.units import DAY_S
from segue.db.transactions import reading
from segue.engine import ranking, sound
from segue.engine.history import history_from, weigh
from segue.engine.inputs import NO_SONGS, NONE, By, Floats, History, Ints, Mask, Pool, Query, Vectors
from segue.engine.ranking import Ranking
from segue.engine.ratings import LIKED
from segue.engine.reasons import REASONS
from segue.engine.rehearsal import rehearse
from segue.library.songs.service import find_songs, get_song
from segue.library.songs.vectors import list_spaces, unpack
from segue.recommend.lists import hooks
from segue.recommend.lists.catalogue import space_id
from segue.recommend.lists.current import current
from segue.recommend.lists.cursors import read_cursor, write_cursor
from segue.recommend.lists.listener_plays import Reading, read_listener
from segue.recommend.lists.pools import check_genres, pool_for, seed_rows
from segue.recommend.lists.schemas import ListOptions, PageOptions, Steering
from segue.recommend.lists.serving_index import ServingIndex
from segue.recommend.profiles.tables import profiles


class Answer(TypedDict):
    """As `schemas.SongList` describes it."""

    user: str | None
    strategy: str
    fallback: str | None
    next_cursor: str | None
    unknown_songs: list[str]
    items: list[dict[str, Any]]
    list_id: NotRequired[str]
    variant: NotRequired[str]


@dataclass(frozen=True)
class Browsing:
    """What a list would be drawn from."""

    index: ServingIndex
    allowed: Mask  # the songs that it may hold
    liked: Ints  # every song that the listener rated well, or played and did not mostly skip
    weights: Floats  # of those, whatever their age
    played_at: NDArray[np.int64]  # of those


def recommend(
    user: str | None,
    options: ListOptions,
    *,
    cursor: str | None = None,
    only: Collection[int] | None = None,
    candidates: list[str] | None = None,
    like: tuple[str, By] | None = None,
    within: Callable[[ServingIndex], Mask] | None = None,
    seeds_alone: bool = False,
) -> Answer:
    """One page for a listener, for the seeds or genres of `Steering` options, or for both.

    `only` (song keys), `candidates` (song ids) and `within` narrow the pool. `like` asks for a song's
    similar ones.
    """
    with reading() as db:
        if like:
            get_song(db, like[0])
        listener = read_listener(db, user)
    if seeds_alone:
        listener = listener._replace(history=listener.history[:, :0])
    # The lock first: requests that held connections while they waited for it would leave none for others.
    with current.lock, reading() as db:
        request = Draw(db, current.level_with(db, listener), user, listener, options)
        return request.serve(cursor=cursor, only=only, candidates=candidates, like=like, within=within)


@contextmanager
def browse(user: str | None, options: ListOptions) -> Iterator[Browsing]:
    """For lists that are not rankings. Every other list waits until the block ends."""
    with reading() as db:
        listener = read_listener(db, user)
    with current.lock:
        with reading() as db:
            browsing = Draw(db, current.level_with(db, listener), user, listener, options).browsing()
        yield browsing


def recommend_at_once(db: Connection, user: str, options: ListOptions) -> Answer | None:
    """A first page, unless that means waiting for a snapshot to load, for changed songs or for a turn."""
    listener = read_listener(db, user)
    if not current.lock.acquire(blocking=False):
        return None
    try:
        index = current.if_level(listener)
        return Draw(db, index, user, listener, options).serve() if index else None
    finally:
        current.lock.release()


def prepare() -> None:
    """With no snapshot, loading would mean reading every song, which may never be needed."""
    with current.lock, reading() as db:
        rehearse()
        if (nobody := read_listener(db, None)).snapshot:
            current.level_with(db, nobody)


def nearest_to_clip(space: str, embedding: Floats, n: int) -> list[dict[str, Any]]:
    """The songs nearest to an embedding, among those that have one in the same space."""
    with current.lock, reading() as db:
        clip = Vectors(np.zeros(1, np.int32), embedding[None])
        spaces = {space_id(known): clip for known in list_spaces(db) if known.name == space}
        index = current.level_with(db, read_listener(db, None))
        vector = sound.encode(index.snapshot.encoders, spaces, 1)[0]
        nearest = ranking.sounding_like(
            index.snapshot,
            vector,
            Query(n=n, max_per_artist=0, pool=pool_for(index, ListOptions(), None, db=db)),
        )
        return [item for item in _items(index, nearest) if item["reason"]["kind"] == "sounds_like"]


class Draw:
    """One page of one list. Hold `current.lock` while using it."""

    def __init__(
        self, db: Connection, index: ServingIndex, user: str | None, listener: Reading, options: ListOptions
    ) -> None:
        self.db, self.index, self.user, self.listener, self.options = db, index, user, listener, options
        self.unknown: list[str] = []
        self.rows = NO_SONGS  # of the songs that it answered with

    def serve(self, **how: Any) -> Answer:
        """As `answer`, but through the placement that the options name, if any."""
        if isinstance(self.options, PageOptions) and self.options.placement:
            placed: Answer = hooks.serve_placement(self, **how)
            return placed
        return self.answer(**how)

    def answer(
        self,
        cursor: str | None = None,
        only: Collection[int] | None = None,
        candidates: list[str] | None = None,
        like: tuple[str, By] | None = None,
        within: Callable[[ServingIndex], Mask] | None = None,
        leave_out: Ints = NO_SONGS,
    ) -> Answer:
        """`leave_out` holds rows to treat as the option `exclude` treats its songs."""
        index, options = self.index, self.options
        history = history_from(self.listener.history, index.listing.index.rows)
        query = self._query(history, cursor, only)
        if len(leave_out):
            query = query._replace(exclude=np.append(query.exclude, leave_out))
        if within:
            assert query.pool
            allowed, order = query.pool.allowed & within(index), query.pool.by_popularity
            query = query._replace(pool=Pool(allowed, order[allowed[order]]))
        if candidates is not None:
            assert query.pool
            query = query._replace(pool=index.snapshot.narrowed(query.pool, self._rows(candidates)))
        if like:
            seed = self._rows([like[0]])
            if options.strategy == "hybrid" and len(seed):
                page = ranking.similar(index.snapshot, seed[0], like[1], history, query)
            else:
                page = ranking.recommend(index.snapshot, history, query._replace(seeds=seed))
        else:
            page = ranking.recommend(index.snapshot, history, query)
        self.rows = page.songs
        count_list(options.strategy, page.fallback)
        return {
            "user": self.user,
            "strategy": options.strategy,
            "fallback": page.fallback,
            "next_cursor": write_cursor(query.seed, (*query.earlier_pages, query.n)) if page.more else None,
            "unknown_songs": self.unknown,
            "items": _items(index, page),
        }

    def browsing(self) -> Browsing:
        snapshot = self.index.snapshot
        history = history_from(self.listener.history, self.index.listing.index.rows)
        pool, banned = ranking._bounds(snapshot, self._query(history, None, None), *weigh(history)[2:])
        allowed = pool.allowed & ~np.isin(snapshot.shelf.recordings, snapshot.shelf.recordings[banned])
        songs, plays, ratings, skips, played_at = history
        liked = (ratings >= LIKED) | ((ratings == 0) & (plays > 0) & (plays >= skips))
        weights = (np.log2(1 + np.maximum(plays, 1)) + np.maximum(ratings - LIKED, 0)).astype(np.float32)
        return Browsing(self.index, allowed, songs[liked], weights[liked], played_at[liked])

    def _query(self, history: History, cursor: str | None, only: Collection[int] | None) -> Query:
        options = self.options
        seed, earlier_pages = read_cursor(cursor) if cursor else (options.seed, ())
        if seed is None:
            seed = secrets.randbits(32) if options.shuffle else 0
        exclude = self._rows(options.exclude, report=False)
        if options.not_played_for is not None:
            recent = history.played_at > max(time.time() - options.not_played_for * DAY_S, 0)
            exclude = np.append(exclude, history.songs[recent])
        query = Query(
            n=options.n,
            strategy=options.strategy,
            pool=pool_for(
                self.index,
                options,
                only,
                db=self.db,
                heard=history.songs[history.plays + history.ratings > 0],
                rules=self.listener.rules,
            ),
            heard=options.heard,
            max_per_artist=options.max_per_artist,
            exclude=exclude,
            profile=self._profile(),
            shuffle=options.shuffle,
            seed=seed,
            earlier_pages=earlier_pages,
        )
        if isinstance(options, Steering):
            check_genres(self.index, "genres", options.genres)
            target = np.array([options.genres.get(label, 0) for label in self.index.labels], np.float32)
            theirs, unknown = seed_rows(self.index, self.db, options.seed_artists, options.seed_albums)
            self.unknown += unknown
            query = query._replace(
                seeds=np.union1d(self._rows(options.seeds), theirs),
                avoid=self._rows(options.avoid),
                target_genres=target / target.max() if target.any() else None,
            )
        return query

    def _rows(self, ids: list[str], *, report: bool = True) -> Ints:
        if not ids:
            return NO_SONGS
        ids = list(dict.fromkeys(ids))
        keys = find_songs(self.db, ids)
        rows = self.index.listing.rows_of(np.array([keys.get(song, 0) for song in ids], np.int64))
        if report:
            self.unknown += [ids[place] for place in np.flatnonzero(rows == NONE)]
        return rows.compress(rows != NONE)

    def _profile(self) -> Floats | None:
        if not self.options.strategy.startswith("eda-"):
            return None
        method = self.options.strategy.removeprefix("eda-")
        own = profiles.c.user_key == self.listener.user_key, profiles.c.method == method
        row = self.db.execute(select(profiles.c.labels, profiles.c.weights).where(*own)).first()
        return unpack(row.weights) if row and row.weights and row.labels == self.index.labels else None


def _items(index: ServingIndex, page: Ranking) -> list[dict[str, Any]]:
    because, available = page.because.tolist(), index.snapshot.shelf.available
    sources = [row for row in set(because) if row != NONE and available[row]]
    cards = index.listing.cards(page.songs.tolist() + sources)
    items, named = cards[: len(because)], dict(zip(sources, cards[len(because) :], strict=True))
    scores = page.scores.astype(np.float64).round(6).tolist()
    for item, score, reason, row in zip(items, scores, page.reasons.tolist(), because, strict=True):
        item["score"] = score
        if card := named.get(row):
            item["reason"] = {
                "kind": REASONS[reason],
                "song": card["id"],
                "artist": card["artist"],
                "title": card["title"],
            }
        else:
            # A song that was taken down still shapes the list, but is never named.
            item["reason"] = {"kind": REASONS[reason] if row == NONE else "taste_profile"}
    return items
