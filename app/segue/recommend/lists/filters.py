"""From a request's filters to the pool of songs that its list may draw on."""

from collections.abc import Collection

import numpy as np

from segue.core.errors import Invalid
from segue.engine.inputs import Pool
from segue.recommend.lists.catalogue import genre_tag
from segue.recommend.lists.schemas import ListOptions
from segue.recommend.lists.serving_index import ServingIndex

POOLS_KEPT = 16
_UNFILTERED = ("all", (), (), (), None, None)


def pool_for(index: ServingIndex, options: ListOptions, only: Collection[int] | None) -> Pool:
    """`only` narrows it to the songs with these keys."""
    tags = tuple(options.genre), tuple(options.tag), tuple(options.not_tag)
    key = options.songs, *tags, options.released_after, options.added_after
    pool = index.snapshot.everything if key == _UNFILTERED else index.pools.get(key)
    if pool is None:
        if len(index.pools) >= POOLS_KEPT:
            del index.pools[next(iter(index.pools))]
        pool = index.pools[key] = _filtered(index, options)
    return pool if only is None else index.snapshot.narrowed(pool, index.listing.known_rows(only))


def check_genres(index: ServingIndex, field: str, genres: Collection[str]) -> None:
    """A song keeps the genre of an earlier model until it is analysed again, so those count too."""
    for genre in genres:
        if index.labels and genre not in index.labels and not index.listing.tagged(genre_tag(genre)).any():
            raise Invalid(f"{field}: There is no genre {genre!r}. The genres are {', '.join(index.labels)}.")


def _filtered(index: ServingIndex, options: ListOptions) -> Pool:
    listing = index.listing
    passes = np.ones(len(listing.facts.keys), np.bool_)
    if options.genre:
        check_genres(index, "genre", options.genre)
        passes &= np.any([listing.tagged(genre_tag(genre)) for genre in options.genre], axis=0)
    for tag in options.tag:
        passes &= listing.tagged(tag)
    for tag in options.not_tag:
        passes &= ~listing.tagged(tag)
    if options.released_after:
        passes &= listing.facts.released > options.released_after.toordinal()
    if options.added_after:
        # Replies give this time to the microsecond, and a song is not later than itself.
        passes &= listing.facts.added > options.added_after.timestamp() + 1e-6
    return index.snapshot.pool(songs=options.songs, only=passes)
