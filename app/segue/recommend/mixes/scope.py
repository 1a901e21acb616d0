"""Which songs a mix or a radio may draw on, beside its filters."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segue.core.units import DAY_S, HOUR_S
from segue.db.transactions import reading
from segue.engine.inputs import Mask
from segue.engine.tastes import centre_of
from segue.recommend.lists.schemas import ListOptions
from segue.recommend.lists.serving_index import ServingIndex
from segue.recommend.lists.song_keys import NO_KEYS, SongKeys
from segue.recommend.mixes import view
from segue.recommend.mixes.service import Mix
from segue.recommend.mixes.targets import songs_for_playlists, songs_out_of_reach

FRAGMENT_S, LONG_SET_S = 60, 20 * 60
# A length must also be this far from the library's usual one, which may be a preview's or a set's.
_TIMES_THE_USUAL = 3
_LENGTHS_SAMPLED = 5000
_OUTLIERS = 0.1  # the share of a taste's own songs that lie beyond its edge


@dataclass(frozen=True)
class Scope:
    """It narrows a list, and its pool is kept for an equal one."""

    any_length: bool
    on_server: SongKeys | None = None
    out_of_reach: SongKeys = NO_KEYS
    taste: SongKeys = NO_KEYS
    copies_of: SongKeys | None = None
    added_since: float | None = None
    movements: bool = True

    @classmethod
    def under(cls, options: ListOptions, **limits: Any) -> "Scope":
        """A filter on length may ask for fragments or long sets."""
        return cls(options.min_duration_s is not None or options.max_duration_s is not None, **limits)

    def __call__(self, index: ServingIndex) -> Mask:
        listing, facts = index.listing, index.listing.facts
        mask = ~listing.marked(self.out_of_reach)
        if not self.any_length:
            mask &= _of_usual_length(index)
        if self.on_server is not None:
            mask &= listing.marked(self.on_server)
        if self.taste:
            mask &= _within_taste(index, self.taste)
        if self.copies_of is not None:
            mask &= view.with_copies(index, listing.marked(self.copies_of))
        if self.added_since:
            mask &= facts.added > _new_after(facts.added[facts.listed], self.added_since)
        if not self.movements:
            mask &= facts.works == 0
        return mask


def scope_of(mix: Mix) -> Scope:
    definition, days = mix.definition, mix.definition.added_within_days
    with reading() as db:
        on_server = songs_for_playlists(db, mix.user_key) if mix.user_key and definition.playlist else None
        out_of_reach = songs_out_of_reach(db, mix.user_key) if on_server is None else NO_KEYS
    taste = view.keys_of(mix.row.taste["songs"]) if mix.row and mix.row.taste else {}
    return Scope.under(
        definition.query,
        on_server=on_server,
        out_of_reach=out_of_reach,
        taste=SongKeys.of(list(taste.values())),
        added_since=time.time() - days * DAY_S if days else None,
    )


def _of_usual_length(index: ServingIndex) -> Mask:
    """Neither a fragment nor a long set."""
    lengths = index.listing.facts.duration_s
    sample = lengths[:: len(lengths) // _LENGTHS_SAMPLED + 1]
    if not (sample > 0).any():
        return np.ones(len(lengths), np.bool_)
    usual = float(np.median(sample[sample > 0]))
    shortest, longest = min(FRAGMENT_S, usual / _TIMES_THE_USUAL), max(LONG_SET_S, usual * _TIMES_THE_USUAL)
    return np.asarray(~((lengths > 0) & (lengths < shortest) | (lengths > longest)))


def _within_taste(index: ServingIndex, songs: SongKeys) -> Mask:
    rows, mask = index.listing.known_rows(songs.keys), index.listing.marked(songs)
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
