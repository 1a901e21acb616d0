"""From a request's filters to the pool of songs that its list may draw on."""

from collections.abc import Collection

import numpy as np

from app.engine.inputs import Pool
from app.errors import Invalid
from app.recommendations.catalogue import genre_tag
from app.recommendations.edition import Edition
from app.recommendations.schemas import ListOptions

POOLS_KEPT = 16
_UNFILTERED = ("all", (), (), (), None, None)


def pool_for(edition: Edition, options: ListOptions, only: Collection[int] | None) -> Pool:
    """`only` narrows it to the songs with these keys."""
    tags = tuple(options.genre), tuple(options.tag), tuple(options.not_tag)
    key = options.songs, *tags, options.released_after, options.added_after
    pool = edition.snapshot.everything if key == _UNFILTERED else edition.pools.get(key)
    if pool is None:
        if len(edition.pools) >= POOLS_KEPT:
            del edition.pools[next(iter(edition.pools))]
        pool = edition.pools[key] = _filtered(edition, options)
    return pool if only is None else edition.snapshot.narrowed(pool, edition.listing.known_rows(only))


def check_genres(edition: Edition, field: str, genres: Collection[str]) -> None:
    """A song keeps the genre of an earlier model until it is analysed again, so those count too."""
    for genre in genres:
        if (
            edition.labels
            and genre not in edition.labels
            and not edition.listing.tagged(genre_tag(genre)).any()
        ):
            raise Invalid(
                f"{field}: There is no genre {genre!r}. The genres are {', '.join(edition.labels)}."
            )


def _filtered(edition: Edition, options: ListOptions) -> Pool:
    listing = edition.listing
    passes = np.ones(len(listing.facts.keys), np.bool_)
    if options.genre:
        check_genres(edition, "genre", options.genre)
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
    return edition.snapshot.pool(songs=options.songs, only=passes)
