"""From a request's filters and its listener's rules to the pool of songs that its list may draw on."""

import time
from collections.abc import Callable, Collection, Hashable
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import orjson
from sqlalchemy import Connection

from segue.core.errors import Invalid
from segue.core.units import MEGABYTE
from segue.engine.inputs import NO_HISTORY, NO_SONGS, NONE, History, Ints, Mask, Pool, Songs
from segue.recommend.lists import labels
from segue.recommend.lists.filters import Keeps, Rule
from segue.recommend.lists.masks import Scope, any_album, any_artist
from segue.recommend.lists.schemas import ListOptions
from segue.recommend.lists.serving_index import ServingIndex
from segue.recommend.lists.song_keys import SongKeys

CACHE_BYTES = 128 * MEGABYTE
MOST_POOLS = 2000
# A pool holds two flags and a row for each song.
BYTES_PER_SONG = 6
# Under this share of the catalogue, sorting a pool's own songs is quicker than sifting all of them.
FEW_SONGS = 0.01
# Exclusions that come to no more songs, nor more of their pool, than these need no pool of their own.
MOST_BARRED, BARRED_SHARE = 2000, 0.1
SONGS_PER_SEED = 20

Narrowing = SongKeys | Callable[[ServingIndex], Mask]
"""Pools are kept by its hash, which must therefore follow from its value, as a frozen dataclass's does."""
InForce = tuple[tuple[Keeps, Any], ...]
Kept = TypeVar("Kept")


def pool_for(
    index: ServingIndex,
    options: ListOptions,
    within: Narrowing | None = None,
    *,
    db: Connection,
    history: History = NO_HISTORY,
    rules: str | None = None,
) -> tuple[Pool, Ints]:
    """A pool, and the rows in it that are barred. `rules` are the listener's, as they are stored."""
    listing, filters = index.listing, options.in_force
    if (now := time.time()) >= listing.steady_until:
        listing.follow_dates(index.snapshot.songs.available, now)
        index.snapshot.everything = index.snapshot.pool()
        index.forget_pools()
    if rules:
        filters += _rules_in_force(rules, time.localtime().tm_mon)
    heard = NO_SONGS
    if any(keeps.personal for keeps, _ in filters):
        heard = history.songs[(history.plays + history.ratings > 0) & (history.songs != NONE)]
    # As a hash, so that the keys do not keep whole sets of songs alive.
    scope, particulars = Scope(db, listing, heard), hash((options.songs, within, heard.tobytes()))

    def pool_with(filters: InForce) -> Pool:
        def make(before: Pool | None) -> Pool:
            check_genres(index, "genre", options.genre)
            passes = _passing(index.snapshot.songs.available, filters, scope)
            if within is not None:
                passes &= listing.marked(within) if isinstance(within, SongKeys) else within(index)
            # Most changes to songs leave most pools as they were, and comparing is far quicker than ordering.
            if before and options.songs == "all" and np.array_equal(passes, before.passing):
                return before
            return _pool_of(index, options.songs, passes)

        room = min(MOST_POOLS, CACHE_BYTES // (BYTES_PER_SONG * len(listing.facts.keys)))
        return _kept(index.pools, (filters, particulars), index.revision, room, make)

    if not (exclusions := tuple(each for each in filters if each[0].excludes)):
        return pool_with(filters), NO_SONGS
    others = tuple(each for each in filters if not each[0].excludes)
    shared = pool_with(others)
    barred = _kept(
        index.barred,
        (filters, particulars),
        index.revision,
        MOST_POOLS,
        lambda _: _barred(index, shared, _passing(shared.passing, exclusions, scope)),
    )
    return (pool_with(filters), NO_SONGS) if barred is None else (shared, barred)


def _kept(
    cache: dict[Any, tuple[Kept, int]], key: Hashable, revision: int, room: int, make: Callable[[Any], Kept]
) -> Kept:
    """`make` is given what was right at an earlier revision, or None."""
    # Taken out and put back, so that the one least recently used comes first.
    entry = cache.pop(key, None)
    if entry is None or entry[1] != revision:
        entry = make(entry and entry[0]), revision
        if len(cache) > room:
            del cache[next(iter(cache))]
    cache[key] = entry
    return entry[0]


def _passing(songs: Mask, filters: InForce, scope: Scope) -> Mask:
    passes = songs.copy()
    for keeps, value in filters:
        passes &= keeps.pick(scope, value)
    return passes


def _barred(index: ServingIndex, pool: Pool, passes: Mask) -> Ints | None:
    """The pool's recordings that do not pass. None if they are many, or if some copy of one does pass."""
    songs, failing = index.snapshot.songs, np.flatnonzero(pool.passing ^ passes)
    if len(failing) > min(MOST_BARRED, BARRED_SHARE * len(pool.by_popularity)):
        return None
    barred, marked = songs.recordings[failing], np.zeros_like(passes)
    marked[barred] = True
    copies = songs.copies[marked[songs.recordings[songs.copies]]]
    return None if passes[barred].any() or passes[copies].any() else barred


def _pool_of(index: ServingIndex, songs: Songs, passes: Mask) -> Pool:
    snapshot = index.snapshot
    if songs == "all" and np.count_nonzero(passes) < FEW_SONGS * len(passes):
        return snapshot.narrowed(snapshot.everything, np.flatnonzero(passes).astype(np.int32))
    return snapshot.pool(songs=songs, only=passes)


def check_genres(index: ServingIndex, field: str, genres: Collection[str]) -> None:
    """A genre that neither the model nor any song has is a slip."""
    known = set(map(labels.genre, index.labels))
    for genre in genres:
        label = labels.genre(genre)
        if known and label not in known and not index.listing.labelled([label]).any():
            raise Invalid(
                f"{field}: No song has the genre {genre!r}. The model's are {', '.join(index.labels)}."
            )


def seed_groups(
    index: ServingIndex, db: Connection, artists: list[str], albums: list[str]
) -> tuple[tuple[Ints, ...], list[str]]:
    """The most played recordings of each artist and album, and the ids or names that have none."""
    groups, unknown, scope, songs = [], [], Scope(db, index.listing, NO_SONGS), index.snapshot.songs
    for pick, names in ((any_artist, artists), (any_album, albums)):
        for name in names:
            rows = np.flatnonzero(pick(scope, [name]))
            if len(theirs := np.unique(songs.recordings[rows[songs.available[rows]]])):
                groups.append(theirs[np.argsort(-songs.audience[theirs], kind="stable")[:SONGS_PER_SEED]])
            else:
                unknown.append(name)
    return tuple(groups), unknown


@lru_cache(maxsize=MOST_POOLS)
def _rules_in_force(stored: str, month: int) -> InForce:
    rules = map(Rule.model_validate, orjson.loads(stored))
    return tuple(each for rule in rules if month not in rule.except_months for each in rule.in_force)
