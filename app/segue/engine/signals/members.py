"""What artists, albums and tags have in common: each song belongs to a few, and each has many songs."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from scipy import sparse

from segue.engine.arrays import padded
from segue.engine.inputs import NONE, Catalogue, Floats, Ints, Links, Longs, Mask
from segue.engine.kernels import kernel, strongest
from segue.engine.settings import SETTINGS
from segue.engine.signals.base import Candidates, Signal, Training
from segue.engine.signals.popularity import Popularity
from segue.engine.signals.slots import Reach, slot_of, unmark

_SETTINGS = SETTINGS.shortlist


class Membership(Signal):
    """A group is known by its code: its place in `ids`, and its row in the arrays that `per_group` names."""

    width: ClassVar[int]  # the most groups that a song can be in
    per_song: ClassVar[Mapping[str, int]] = {"of_song": NONE}
    per_group: ClassVar[Mapping[str, int]] = {}

    ids: Longs  # (groups,)
    of_song: Ints  # (songs, k) codes in the catalogue's order, then NONE
    starts: Ints  # (groups and spare rows + 1,) where each group begins in `members`
    members: Ints  # by group, most listeners first

    def links(self, catalogue: Catalogue) -> Links:
        raise NotImplementedError

    def describe(self, catalogue: Catalogue) -> None:
        self.ids, self.of_song = np.empty(0, np.int64), np.full((catalogue.size, 1), NONE, np.int32)
        self._assign(np.arange(catalogue.size, dtype=np.int32), self.links(catalogue))

    def learn(self, training: Training) -> None:
        songs, groups = self.pairs(np.flatnonzero(training.songs.stands_for_itself).astype(np.int32))
        order = np.lexsort((-training.songs.audience[songs], groups))
        self.members = songs[order]
        self.starts = np.searchsorted(groups[order], np.arange(len(self.ids) + 1)).astype(np.int32)

    def update(self, rows: Ints, changed: Catalogue) -> None:
        self._assign(rows, self.links(changed))
        if (missing := len(self.ids) + 1 - len(self.starts)) > 0:
            self._add_spare_groups(missing + len(self.ids) // 2)
        self.refile(rows)

    def refile(self, rows: Ints) -> None:
        """These songs leave their former groups, and join the ends of those that they are not yet in."""
        songs, groups = self.pairs(rows[self.peers.songs.recordings[rows] == rows])
        entries = np.flatnonzero(np.isin(self.members, rows, kind="table"))
        filed_under = np.searchsorted(self.starts, entries, "right") - 1
        wanted, filed = self._pair_codes(songs, groups), self._pair_codes(self.members[entries], filed_under)
        leaving, joining = ~np.isin(filed, wanted), ~np.isin(wanted, filed)
        if leaving.any() or joining.any():
            self.members = np.delete(self.members, entries[leaving])
            self.starts = self.starts - self._running_count(filed_under[leaving])
            order = np.flatnonzero(joining)[np.argsort(groups[joining], kind="stable")]
            self.members = np.insert(self.members, self.starts[groups[order] + 1], songs[order])
            self.starts = self.starts + self._running_count(groups[order])

    def grow(self, songs: int) -> None:
        super().grow(songs)
        self._add_spare_groups(songs if len(self.ids) else 0)

    @property
    def marks_needed(self) -> int:
        return len(self.starts)

    def pairs(self, rows: Ints) -> tuple[Ints, Ints]:
        """Each of these songs, once for each of its groups, and those groups."""
        groups = self.of_song[rows]
        return rows[np.nonzero(groups != NONE)[0]], groups[groups != NONE]

    def matrix(self, rows: Ints) -> sparse.csr_array:
        """These songs x groups, with a 1 for each membership."""
        groups = self.of_song[rows]
        places, codes = np.nonzero(groups != NONE)[0], groups[groups != NONE]
        entries = np.ones(len(codes), np.float32), (places, codes)
        return sparse.csr_array(entries, shape=(len(rows), len(self.ids)))

    def candidates(self, reach: Reach, free: Mask, size: int, marks: Ints) -> Candidates:
        """The best-known and the newest songs of the groups that are closest to the listener."""
        followed = min(size // _SETTINGS.places_per_group, _SETTINGS.most_groups)
        newness = self.peers.of(Popularity).newness
        return _members(
            self.starts, self.members, newness, reach.rows, reach.strengths, followed, free, marks
        )

    def _assign(self, rows: Ints, links: Links) -> None:
        order = np.argsort(links.songs, kind="stable")
        places, codes = links.songs[order], self._codes(links.ids[order])
        once = np.sort(np.unique(self._pair_codes(places, codes), return_index=True)[1])
        places, codes = places[once], codes[once]
        columns = np.arange(len(places)) - np.searchsorted(places, places)
        fits = columns < self.width
        if (wider := columns[fits].max(initial=0) + 1 - self.of_song.shape[1]) > 0:
            self.of_song = np.pad(self.of_song, ((0, 0), (0, wider)), constant_values=NONE)
        self.of_song[rows] = NONE
        self.of_song[rows[places[fits]], columns[fits]] = codes[fits]

    def _codes(self, ids: Longs) -> Ints:
        """New ids get the next codes in the order in which they appear, so their values never matter."""
        distinct, first, inverse = np.unique(ids, return_index=True, return_inverse=True)
        codes = np.full(len(distinct), NONE, np.int32)
        known = np.flatnonzero(np.isin(self.ids, distinct))
        codes[np.searchsorted(distinct, self.ids[known])] = known
        new = np.flatnonzero(codes == NONE)
        new = new[np.argsort(first[new])]
        codes[new] = len(self.ids) + np.arange(len(new))
        self.ids = np.append(self.ids, distinct[new])
        return codes[inverse]

    def _pair_codes(self, songs: Ints, groups: np.ndarray) -> Longs:
        return np.asarray(songs.astype(np.int64) * (len(self.ids) + 1) + groups)

    def _running_count(self, groups: np.ndarray) -> Ints:
        return np.bincount(groups + 1, minlength=len(self.starts)).cumsum(dtype=np.int32)

    def _add_spare_groups(self, count: int) -> None:
        self.starts = padded(self.starts, count, self.starts[-1])
        for name, blank in self.per_group.items():
            setattr(self, name, padded(getattr(self, name), count, blank))


@kernel
def _members(
    starts: Ints,
    members: Ints,
    newness: Floats,
    groups: Ints,
    closeness: Floats,
    followed: int,
    free: Mask,
    marks: Ints,
) -> tuple[Ints, Floats]:
    rows = np.zeros(followed * (_SETTINGS.songs_per_group + _SETTINGS.newest_per_group) + 2, np.int32)
    proposed, used = np.zeros(len(rows), np.float32), np.int64(1)
    for close in strongest(closeness, followed):
        start, stop = starts[groups[close]], starts[groups[close] + 1]
        found, looked = 0, start
        while looked < min(stop, start + _SETTINGS.group_scan) and found < _SETTINGS.songs_per_group:
            if free[members[looked]]:
                found += 1
                slot, used = slot_of(members[looked], marks, rows, used)
                proposed[slot] += closeness[close] * max(1 / (found + 2), newness[members[looked]] / 4)
            looked += 1
        for entry in range(max(looked, stop - _SETTINGS.newest_per_group), stop):
            slot, used = slot_of(members[entry], marks, rows, used)
            proposed[slot] += closeness[close] * newness[members[entry]] / 4
    unmark(rows[:used], marks)
    return rows[:used], proposed[:used]


@kernel
def heaviest_in_group(of_song: Ints, songs: Ints, weights: Floats, listed: Ints, marks: Ints) -> Ints:
    """For each listed song, the heaviest of `songs` that shares a group with it, or NONE."""
    for place, song in enumerate(songs):
        for column in range(of_song.shape[1]):
            group = of_song[song, column]
            if group != NONE and (marks[group] == 0 or weights[place] > weights[marks[group] - 1]):
                marks[group] = place + 1
    sources = np.zeros(len(listed), np.int32)
    for index, song in enumerate(listed):
        sources[index], heaviest = NONE, 0.0
        for column in range(of_song.shape[1]):
            place = marks[of_song[song, column]] - 1 if of_song[song, column] != NONE else NONE
            if place != NONE and songs[place] != song and weights[place] > heaviest:
                sources[index], heaviest = songs[place], weights[place]
    for song in songs:
        for column in range(of_song.shape[1]):
            marks[of_song[song, column]] = 0
    return sources
