"""The ways in which a filter can pick songs. Each gives a mask over the rows of a listing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import reduce
from operator import and_
from typing import Any
from urllib.parse import quote

import numpy as np
from sqlalchemy import Connection, or_, select

from segue.core.song_fields import SOUND_KINDS
from segue.db.tables import songs
from segue.engine.inputs import Floats, Ints, Mask
from segue.library.songs.artists import artist_meant, read_aliases, read_public_id
from segue.recommend.lists import labels
from segue.recommend.lists.listing import Listing
from segue.recommend.lists.song_keys import SongKeys


@dataclass(frozen=True)
class Scope:
    """What a filter may look at."""

    db: Connection
    listing: Listing
    heard: Ints  # the listener's rows


Pick = Callable[[Scope, Any], Mask]


def any_label(label: Callable[[str], int]) -> Pick:
    return lambda scope, names: scope.listing.labelled(map(label, names))


def every_label(label: Callable[[str], int]) -> Pick:
    return lambda scope, names: reduce(and_, (scope.listing.labelled([label(name)]) for name in names))


def _known(scope: Scope, fact: str) -> Floats:
    """NaN where it is unknown, which passes no comparison."""
    values: Floats = getattr(scope.listing.facts, fact)
    return np.where(values >= 0 if fact == "energy" else values > 0, values, np.float32(np.nan))


def at_least(fact: str) -> Pick:
    return lambda scope, least: _known(scope, fact) >= np.float32(least)


def at_most(fact: str) -> Pick:
    return lambda scope, most: _known(scope, fact) <= np.float32(most)


def longer_than(scope: Scope, seconds: float) -> Mask:
    return scope.listing.facts.duration_s > np.float32(seconds)


def any_artist(scope: Scope, artists: Iterable[str]) -> Mask:
    aliases = read_aliases(scope.db)
    return scope.listing.labelled(artist_meant(artist, aliases) for artist in artists)


def any_album(scope: Scope, albums: Iterable[str]) -> Mask:
    return scope.listing.labelled(read_public_id(album) or labels.album(album) for album in albums)


def any_folder(scope: Scope, folders: Iterable[str]) -> Mask:
    """A folder is given by its name, or by any part of its path."""
    inside = (songs.c.audio.icontains(quote(f"/{folder.strip('/')}/"), autoescape=True) for folder in folders)
    keys = scope.db.scalars(select(songs.c.key).where(songs.c.audio.startswith("file:"), or_(*inside)))
    return scope.listing.marked(SongKeys.of(keys.all()))


def by_familiarity(scope: Scope, artists: str) -> Mask:
    known = scope.listing.labelled(scope.listing.artists_of(scope.heard))
    return known if artists == "known" else ~known


def of_kind(scope: Scope, kind: Any) -> Mask:
    return np.equal(scope.listing.facts.kinds, SOUND_KINDS.index(kind))


def released_after(scope: Scope, day: date) -> Mask:
    return scope.listing.facts.released > day.toordinal()


def released_before(scope: Scope, day: date) -> Mask:
    return (scope.listing.facts.released > 0) & (scope.listing.facts.released < day.toordinal())


def added_after(scope: Scope, moment: datetime) -> Mask:
    # Replies give this time to the microsecond, and a song is not later than itself.
    return scope.listing.facts.added > moment.timestamp() + 1e-6
