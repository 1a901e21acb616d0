"""Which songs a mix or a radio may draw on, beside its filters."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from segue.core.units import DAY_S, HOUR_S
from segue.db.transactions import reading
from segue.engine.inputs import NONE, Mask
from segue.engine.tastes import centre_of
from segue.recommend.lists.schemas import ListOptions
from segue.recommend.lists.serving_index import ServingIndex
from segue.recommend.mixes import view
from segue.recommend.mixes.service import Mix
from segue.recommend.mixes.targets import songs_for_playlists, songs_out_of_reach

FRAGMENT_S, LONG_SET_S = 60, 20 * 60
# A length must also be this far from the library's usual one, which may be a preview's or a set's.
_TIMES_THE_USUAL = 3
_LENGTHS_SAMPLED = 5000
_OUTLIERS = 0.1  # the share of a taste's own songs that lie beyond its edge


@dataclass
class Scope:
    """Songs are given by key."""

    options: ListOptions
    on_server: Collection[int] | None = None
    out_of_reach: Collection[int] = ()
    taste: Collection[int] = ()
    added_within_days: float | None = None

    _last: tuple[ServingIndex, int, Mask] | None = field(default=None, init=False)

    def __call__(self, index: ServingIndex) -> Mask:
        """A draw asks several times, and the songs seldom change meanwhile."""
        if not (self._last and self._last[0] is index and self._last[1] == index.revision):
            self._last = index, index.revision, self._mask(index)
        return self._last[2]

    def _mask(self, index: ServingIndex) -> Mask:
        mask = _of_usual_length(index, self.options) & ~view.marked(index, self.out_of_reach)
        if self.on_server is not None:
            mask &= view.marked(index, self.on_server)
        if self.taste:
            mask &= _within_taste(index, self.taste)
        if self.added_within_days:
            facts = index.listing.facts
            since = time.time() - self.added_within_days * DAY_S
            mask &= facts.added > _new_after(facts.added[facts.listed], since)
        return mask


def scope_of(mix: Mix) -> Scope:
    definition = mix.definition
    with reading() as db:
        on_server = songs_for_playlists(db, mix.user_key) if mix.user_key and definition.playlist else None
        out_of_reach = songs_out_of_reach(db, mix.user_key) if on_server is None else ()
    taste = view.keys_of(mix.row.taste["songs"]).values() if mix.row and mix.row.taste else ()
    return Scope(definition.query, on_server, out_of_reach, taste, definition.added_within_days)


def _of_usual_length(index: ServingIndex, options: ListOptions) -> Mask:
    """Neither a fragment nor a long set, unless a filter on length asks for them."""
    lengths = index.listing.facts.duration_s
    sample = lengths[:: len(lengths) // _LENGTHS_SAMPLED + 1]
    if options.min_duration_s is not None or options.max_duration_s is not None or not (sample > 0).any():
        return np.ones(len(lengths), np.bool_)
    usual = float(np.median(sample[sample > 0]))
    shortest, longest = min(FRAGMENT_S, usual / _TIMES_THE_USUAL), max(LONG_SET_S, usual * _TIMES_THE_USUAL)
    return np.asarray(~((lengths > 0) & (lengths < shortest) | (lengths > longest)))


def _within_taste(index: ServingIndex, keys: Collection[int]) -> Mask:
    rows = view.rows_of(index, keys)
    mask = view.marked(index, keys)
    rows = rows[rows != NONE]
    vectors = view.space_for(index, rows)
    members = view.directions(index, vectors, rows)
    if (centre := centre_of(members)).any():
        mask |= vectors @ centre >= max(float(np.quantile(members @ centre, _OUTLIERS)), 0.1)
    return view.with_copies(index, mask)


def _new_after(added: NDArray[np.float64], since: float) -> float:
    """A library's first load is not news. It ends at the first long pause after half of the songs are in."""
    if len(added) == 0 or added.min() <= since:
        return since
    times = np.unique(added[added >= np.median(added)])
    pauses = np.diff(times)
    return float(times[np.argmax(pauses >= min(HOUR_S, pauses.max())) if len(pauses) else 0])
