"""From a request's options to the engine's query, and from its ranking to the reply."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Any, NotRequired, TypedDict

import numpy as np
from sqlalchemy import Connection, select

from segue.core.errors import NotFound
from segue.core.metrics import count_list
from segue.core.units import DAY_S
from segue.engine import ranking
from segue.engine.history import last_sitting
from segue.engine.inputs import NO_SONGS, NONE, By, Floats, History, Ints, Listens, Longs, Mask, Query
from segue.engine.ranking import Ranking
from segue.engine.ratings import LIKED
from segue.engine.reasons import REASONS
from segue.engine.settings import SETTINGS
from segue.engine.signals.tags import Tags
from segue.library.songs.service import find_songs, no_such_song
from segue.library.songs.vectors import unpack
from segue.recommend.lists import hooks
from segue.recommend.lists.cursors import Cursor
from segue.recommend.lists.listener_plays import Reading, read_listens
from segue.recommend.lists.pools import Narrowing, check_genres, pool_for, seed_groups
from segue.recommend.lists.schemas import ListOptions, ListRequest, NextOptions, PageOptions, Steering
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
    allowed: Mask  # the songs that it may hold, one copy of each
    liked: Ints  # every recording that the listener rated well, or played and did not mostly skip
    weights: Floats  # of those, whatever their age
    played_at: Longs  # of those


class Draw:
    """One page of one list. Hold `current.lock` while using it.

    `viewer` is the listener whose key asked. To it, songs that it may not see do not exist.
    """

    def __init__(
        self,
        db: Connection,
        index: ServingIndex,
        user: str | None,
        listener: Reading,
        options: ListOptions,
        viewer: int | None = None,
    ) -> None:
        self.db, self.index, self.user, self.listener, self.options = db, index, user, listener, options
        self.viewer = viewer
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
        candidates: list[str] | None = None,
        like: tuple[str, By] | None = None,
        within: Narrowing | None = None,
        leave_out: Ints = NO_SONGS,
        radio: bool = False,
        sitting: bool = False,
    ) -> Answer:
        """`candidates` (song ids) and `within` narrow the pool; `leave_out` has rows.

        `like` asks for a song's similar ones, and `sitting` for what should follow the listener's latest
        songs. A `radio` stays near that song, or the options' seeds, and follows what is played meanwhile.
        """
        index, options, snapshot = self.index, self.options, self.index.snapshot
        history = self._history(in_order=radio or sitting)
        position = self._position(cursor, history, live=radio or sitting)
        query = self._query(history, within, position)
        if candidates is not None and query.pool:
            query = query._replace(pool=snapshot.narrowed(query.pool, self._rows(candidates)))
        if len(leave_out):
            query = query._replace(exclude=np.append(query.exclude, leave_out))
        if like:
            query = query._replace(seeds=self._rows([like[0]]))
            if not len(query.seeds):
                raise NotFound(no_such_song(like[0]))
        if radio or sitting:
            query = self._following(query, last_sitting(history.listens), position if radio else None)
        if options.strategy == "hybrid" and (like or radio):
            page = ranking.similar(
                snapshot, like[1] if like else getattr(options, "by", "both"), history, query
            )
        else:
            page = ranking.recommend(snapshot, history, query)
        self.rows = page.songs
        count_list(options.strategy, page.fallback)
        return {
            "user": self.user,
            "strategy": options.strategy,
            "fallback": page.fallback,
            "next_cursor": position.after(query.n, index.listing.facts.keys[page.songs])
            if page.more
            else None,
            "unknown_songs": self.unknown,
            "items": items_of(index, page),
        }

    def browsing(self, within: Narrowing | None = None) -> Browsing:
        history = self._history(in_order=False)
        request = ranking.Request(self.index.snapshot, history, self._query(history, within, Cursor(0)))
        pool, allowed = request.pool, request.pool.allowed.copy()
        allowed[request.banned] = False
        allowed[pool.stand_ins], allowed[pool.stood_in_for] = allowed[pool.stood_in_for], False
        rows, plays, ratings, skips, played_at, _ = request.history
        liked = (ratings >= LIKED) | ((ratings == 0) & (plays > 0) & (plays >= skips))
        weights = (np.log2(1 + np.maximum(plays, 1)) + np.maximum(ratings - LIKED, 0)).astype(np.float32)
        return Browsing(self.index, allowed, rows[liked], weights[liked], played_at[liked])

    def _history(self, *, in_order: bool) -> History:
        """Listens take a second query, so only a list that needs them reads them."""
        rows, totals = self.index.history_rows, self.listener.history
        history = History(rows.take(totals[0], mode="clip"), totals[1], totals[2], totals[3], totals[4])
        if self.options.heard == "only" and self.options.strategy == "hybrid":
            count = SETTINGS.history.listens_for_again
        elif in_order or np.count_nonzero(history.skips):
            count = SETTINGS.history.latest_listens
        else:
            return history
        keys, at, skipped = read_listens(self.db, self.listener, count)
        return history._replace(listens=Listens(rows.take(keys, mode="clip"), at, skipped > 0))

    def _position(self, cursor: str | None, history: History, *, live: bool) -> Cursor:
        if cursor:
            return Cursor.read(cursor)
        seed = self.options.seed
        if seed is None:
            seed = secrets.randbits(32) if self.options.shuffle else 0
        return Cursor(seed, since=int(history.listens.at.max(initial=0)) if live else None)

    def _query(self, history: History, within: Narrowing | None, position: Cursor) -> Query:
        options, index, now = self.options, self.index, time.time()
        pool, exclude = pool_for(
            index, options, within, db=self.db, history=history, rules=self.listener.rules
        )
        if options.exclude:
            exclude = np.append(exclude, self._rows(options.exclude, report=False))
        if position.served:
            exclude = np.append(exclude, index.listing.known_rows(position.served))
        if options.not_played_for is not None:
            recent = history.played_at > max(now - options.not_played_for * DAY_S, 0)
            exclude = np.append(exclude, history.songs[recent & (history.songs != NONE)])
        query = Query(
            n=options.n,
            strategy=options.strategy,
            pool=pool,
            heard=options.heard,
            max_per_artist=options.max_per_artist,
            exclude=exclude,
            listener=self.listener.user_key or NONE,
            now=int(now),
            profile=self._profile(),
            scores=index.scores_for(self.db, options.strategy),
            shuffle=options.shuffle,
            seed=position.seed,
            earlier_pages=position.pages,
        )
        if isinstance(options, Steering):
            check_genres(index, "genres", options.genres)
            target = np.array([options.genres.get(label, 0) for label in index.labels], np.float32)
            groups, unknown = seed_groups(index, self.db, options.seed_artists, options.seed_albums)
            self.unknown += unknown
            query = query._replace(
                seeds=self._rows(options.seeds),
                seed_groups=groups,
                avoid=self._rows(options.avoid),
                target_genres=target / target.max() if target.any() else None,
            )
        if isinstance(options, ListRequest):
            query = query._replace(session=self._rows(options.session), skipped=self._rows(options.skipped))
        if isinstance(options, ListRequest | NextOptions):
            query = query._replace(repeats=options.repeats)
        return query

    def _following(self, query: Query, sitting: Listens, radio: Cursor | None) -> Query:
        """A radio follows only what has come since its first page, or since its seed was played."""
        sitting = sitting.part(sitting.songs != NONE)
        if radio and radio.since is not None:
            recordings = self.index.snapshot.songs.recordings
            after_seed = np.isin(recordings[sitting.songs], recordings[query.seeds]).cumsum() > 0
            served = np.isin(sitting.songs, self.index.listing.known_rows(radio.served))
            sitting = sitting.part(after_seed | (sitting.at > radio.since - served))
        played = sitting.songs[~sitting.skipped]
        return query._replace(session=played, skipped=np.setdiff1d(sitting.songs, played))

    def _rows(self, ids: list[str], *, report: bool = True) -> Ints:
        if not ids:
            return NO_SONGS
        keys = find_songs(self.db, set(ids), visible_to=self.viewer if report else None)
        rows = self.index.listing.rows_of(np.array([keys.get(song, 0) for song in ids], np.int64))
        if report:
            self.unknown += dict.fromkeys(ids[place] for place in np.flatnonzero(rows == NONE))
        return rows.compress(rows != NONE)

    def _profile(self) -> Floats | None:
        if not self.options.strategy.startswith("eda-"):
            return None
        method = self.options.strategy.removeprefix("eda-")
        own = profiles.c.user_key == self.listener.user_key, profiles.c.method == method
        row = self.db.execute(select(profiles.c.labels, profiles.c.weights).where(*own)).first()
        return unpack(row.weights) if row and row.weights and row.labels == self.index.labels else None


def items_of(index: ServingIndex, page: Ranking) -> list[dict[str, Any]]:
    listed, because, available = page.songs.tolist(), page.because.tolist(), index.snapshot.songs.available
    sources = [row for row in set(because) if row != NONE and available[row]]
    cards = index.listing.cards(listed + sources)
    items, named = cards[: len(because)], dict(zip(sources, cards[len(because) :], strict=True))
    scores = page.scores.astype(np.float64).round(6).tolist()
    for item, song, score, code, row in zip(
        items, listed, scores, page.reasons.tolist(), because, strict=True
    ):
        item["score"], kind = score, REASONS[code]
        if card := named.get(row):
            item["reason"] = {
                "kind": kind,
                "song": card["id"],
                "artist": card["artist"],
                "title": card["title"],
            }
            if kind in _DETAILS:
                item["reason"] |= _DETAILS[kind](index, card, song, row)
        else:
            # A song that was taken down still shapes the list, but is never named.
            item["reason"] = {"kind": kind if row == NONE else "taste_profile"}
    return items


def _shared_tag(index: ServingIndex, card: dict[str, Any], song: int, source: int) -> dict[str, Any]:
    recordings = index.snapshot.songs.recordings
    return {"tag": index.snapshot.signals.of(Tags).shared(recordings[song], recordings[source])}


def _shared_year(index: ServingIndex, card: dict[str, Any], song: int, source: int) -> dict[str, Any]:
    return {
        "year": date.fromordinal(index.listing.facts.released[index.snapshot.songs.recordings[source]]).year
    }


# What a reason names beside its song.
_DETAILS: dict[str, Callable[[ServingIndex, dict[str, Any], int, int], dict[str, Any]]] = {
    "same_album": lambda index, card, song, source: {"album": card["album"]},
    "same_tag": _shared_tag,
    "same_era": _shared_year,
}
