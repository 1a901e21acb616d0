"""Lists of songs, for the routes, for mixes and for search by clip."""

import secrets
import time
from collections.abc import Collection
from typing import Any, TypedDict

import numpy as np
from sqlalchemy import Connection, select

from app.db.connections import reading
from app.engine import ranking, sound
from app.engine.history import history_from
from app.engine.inputs import NO_SONGS, NONE, By, Floats, History, Ints, Query, Vectors
from app.engine.ranking import Ranking
from app.engine.reasons import REASONS
from app.engine.rehearsal import rehearse
from app.operations.metrics import count_list
from app.profiles.tables import profiles
from app.recommendations.catalogue import space_id
from app.recommendations.current import current
from app.recommendations.cursors import read_cursor, write_cursor
from app.recommendations.edition import Edition
from app.recommendations.filters import check_genres, pool_for
from app.recommendations.histories import Reading, read_listener
from app.recommendations.schemas import ListOptions, Steering
from app.songs.service import find_songs, get_song
from app.songs.vectors import list_spaces, unpack
from app.units import DAY_S


class Answer(TypedDict):
    """As `schemas.SongList` describes it."""

    user: str | None
    strategy: str
    fallback: str | None
    next_cursor: str | None
    unknown_songs: list[str]
    items: list[dict[str, Any]]


def recommend(
    user: str | None,
    options: ListOptions,
    *,
    cursor: str | None = None,
    only: Collection[int] | None = None,
    candidates: list[str] | None = None,
    like: tuple[str, By] | None = None,
) -> Answer:
    """One page for a listener, for the seeds or genres of `Steering` options, or for both.

    `only` (song keys) and `candidates` (song ids) narrow the pool. `like` asks for a song's similar ones.
    """
    with reading() as db:
        if like:
            get_song(db, like[0])
        listener = read_listener(db, user)
        with current.lock:
            request = _Request(db, current.level_with(db, listener), user, listener, options)
            return request.answer(cursor, only, candidates, like)


def recommend_at_once(db: Connection, user: str, options: ListOptions) -> Answer | None:
    """A first page, unless that means waiting for a snapshot to load, for changed songs or for a turn."""
    listener = read_listener(db, user)
    if not current.lock.acquire(blocking=False):
        return None
    try:
        edition = current.if_level(listener)
        return _Request(db, edition, user, listener, options).answer() if edition else None
    finally:
        current.lock.release()


def prepare() -> None:
    """With no snapshot, loading would mean reading every song, which may never be needed."""
    with reading() as db, current.lock:
        rehearse()
        if (nobody := read_listener(db, None)).snapshot:
            current.level_with(db, nobody)


def nearest_to_clip(space: str, embedding: Floats, n: int) -> list[dict[str, Any]]:
    """The songs nearest to an embedding, among those that have one in the same space."""
    with reading() as db:
        clip = Vectors(np.zeros(1, np.int32), embedding[None])
        spaces = {space_id(known): clip for known in list_spaces(db) if known.name == space}
        listener = read_listener(db, None)
        with current.lock:
            edition = current.level_with(db, listener)
            vector = sound.encode(edition.snapshot.encoders, spaces, 1)[0]
            nearest = ranking.sounding_like(edition.snapshot, vector, Query(n=n, max_per_artist=0))
            return [item for item in _items(edition, nearest) if item["reason"]["kind"] == "sounds_like"]


class _Request:
    def __init__(
        self, db: Connection, edition: Edition, user: str | None, listener: Reading, options: ListOptions
    ) -> None:
        self.db, self.edition, self.user, self.listener, self.options = db, edition, user, listener, options
        self.unknown: list[str] = []

    def answer(
        self,
        cursor: str | None = None,
        only: Collection[int] | None = None,
        candidates: list[str] | None = None,
        like: tuple[str, By] | None = None,
    ) -> Answer:
        edition, options = self.edition, self.options
        history = history_from(self.listener.history, edition.listing.index.rows)
        query = self._query(history, cursor, only)
        if candidates is not None:
            assert query.pool
            query = query._replace(pool=edition.snapshot.narrowed(query.pool, self._rows(candidates)))
        if like:
            seed = self._rows([like[0]])
            if options.strategy == "hybrid" and len(seed):
                page = ranking.similar(edition.snapshot, seed[0], like[1], history, query)
            else:
                page = ranking.recommend(edition.snapshot, history, query._replace(seeds=seed))
        else:
            page = ranking.recommend(edition.snapshot, history, query)
        count_list(options.strategy, page.fallback)
        return {
            "user": self.user,
            "strategy": options.strategy,
            "fallback": page.fallback,
            "next_cursor": write_cursor(query.seed, (*query.earlier_pages, query.n)) if page.more else None,
            "unknown_songs": self.unknown,
            "items": _items(edition, page),
        }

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
            pool=pool_for(self.edition, options, only),
            heard=options.heard,
            max_per_artist=options.max_per_artist,
            exclude=exclude,
            profile=self._profile(),
            shuffle=options.shuffle,
            seed=seed,
            earlier_pages=earlier_pages,
        )
        if isinstance(options, Steering):
            check_genres(self.edition, "genres", options.genres)
            target = np.array([options.genres.get(label, 0) for label in self.edition.labels], np.float32)
            query = query._replace(
                seeds=self._rows(options.seeds),
                avoid=self._rows(options.avoid),
                target_genres=target / target.max() if target.any() else None,
            )
        return query

    def _rows(self, ids: list[str], *, report: bool = True) -> Ints:
        if not ids:
            return NO_SONGS
        ids = list(dict.fromkeys(ids))
        keys = find_songs(self.db, ids)
        rows = self.edition.listing.rows_of(np.array([keys.get(song, 0) for song in ids], np.int64))
        if report:
            self.unknown += [ids[place] for place in np.flatnonzero(rows == NONE)]
        return rows.compress(rows != NONE)

    def _profile(self) -> Floats | None:
        if not self.options.strategy.startswith("eda-"):
            return None
        method = self.options.strategy.removeprefix("eda-")
        own = profiles.c.user_key == self.listener.user_key, profiles.c.method == method
        row = self.db.execute(select(profiles.c.labels, profiles.c.weights).where(*own)).first()
        return unpack(row.weights) if row and row.weights and row.labels == self.edition.labels else None


def _items(edition: Edition, page: Ranking) -> list[dict[str, Any]]:
    because, available = page.because.tolist(), edition.snapshot.shelf.available
    sources = [row for row in set(because) if row != NONE and available[row]]
    cards = edition.listing.cards(page.songs.tolist() + sources)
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
