"""From a request's filters and its listener's rules to the pool of songs that its list may draw on."""

import time
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import numpy as np
import orjson
from sqlalchemy import Connection

from segue.core.errors import Invalid
from segue.core.units import MEGABYTE
from segue.engine.inputs import NO_SONGS, Ints, Mask, Pool, Songs
from segue.recommend.lists import labels
from segue.recommend.lists.filters import Keeps, Rule
from segue.recommend.lists.masks import Scope, any_album, any_artist
from segue.recommend.lists.schemas import ListOptions
from segue.recommend.lists.serving_index import ServingIndex

CACHE_BYTES = 128 * MEGABYTE
MOST_POOLS = 2000
# A pool holds two flags and a row for each song.
BYTES_PER_SONG = 6
# Under this share of the catalogue, sorting a pool's own songs is quicker than sifting all of them.
FEW_SONGS = 0.01
SONGS_PER_SEED = 20


def pool_for(
    index: ServingIndex,
    options: ListOptions,
    only: Collection[int] | None,
    *,
    db: Connection,
    heard: Ints = NO_SONGS,
    rules: str | None = None,
) -> Pool:
    """`only` narrows it to the songs with these keys. `rules` are the listener's, as they are stored."""
    listing, filters = index.listing, options.in_force
    if (now := time.time()) >= listing.steady_until:
        listing.follow_dates(index.snapshot.songs.available, now)
        index.snapshot.everything = index.snapshot.pool()
        index.pools.clear()
    if rules:
        filters += _rules_in_force(rules, time.localtime().tm_mon)
    key = options.songs, filters, any(keeps.personal for keeps, _ in filters) and hash(heard.tobytes())
    # Taken out and put back, so that the one least recently used comes first.
    pool, revision = index.pools.pop(key, (None, None))
    if pool is None or revision != index.revision:
        check_genres(index, "genre", options.genre)
        passes, scope = index.snapshot.songs.available.copy(), Scope(db, listing, heard)
        for keeps, value in filters:
            passes &= keeps.pick(scope, value)
        # Most changes to songs leave most pools as they were, and comparing is far quicker than ordering.
        if pool is None or options.songs != "all" or not np.array_equal(passes, pool.passing):
            pool = _pool_of(index, options.songs, passes)
        if len(index.pools) > min(MOST_POOLS, CACHE_BYTES // (BYTES_PER_SONG * len(passes))):
            del index.pools[next(iter(index.pools))]
    index.pools[key] = pool, index.revision
    return pool if only is None else index.snapshot.narrowed(pool, listing.known_rows(only))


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
            if len(theirs := np.unique(songs.recordings[pick(scope, [name]) & songs.available])):
                groups.append(theirs[np.argsort(-songs.audience[theirs], kind="stable")[:SONGS_PER_SEED]])
            else:
                unknown.append(name)
    return tuple(groups), unknown


@lru_cache(maxsize=MOST_POOLS)
def _rules_in_force(stored: str, month: int) -> tuple[tuple[Keeps, Any], ...]:
    rules = map(Rule.model_validate, orjson.loads(stored))
    return tuple(each for rule in rules if month not in rule.except_months for each in rule.in_force)
