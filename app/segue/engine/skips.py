"""What a listener's skips say against songs. These are rules, not learned, so that a skip counts at once."""

from typing import NamedTuple

import numpy as np

from segue.engine.inputs import NONE, Floats, History, Ints, Longs, Mask
from segue.engine.kernels import kernel
from segue.engine.settings import SETTINGS
from segue.engine.signals.slots import unmark
from segue.engine.snapshot import Snapshot

_SETTINGS = SETTINGS.skips


class Skips(NamedTuple):
    last: Ints  # songs that go to the end of a list
    songs: Ints  # ascending
    doubts: Floats  # of those, from 0 to 1
    skipped: Ints  # lately
    enjoyed: Ints  # as lately

    def penalties(self, snapshot: Snapshot, listed: Ints) -> Floats:
        """From 0 to 1, for having been skipped, and for being like several songs that were."""
        penalties = _own_doubts(self.songs, self.doubts, listed, snapshot.marks)
        if len(self.skipped) > 1:
            vectors, others = snapshot.sound.vectors, np.concatenate((self.skipped, self.enjoyed))
            cosines = vectors.take(listed, axis=0) @ vectors.take(others, axis=0).T
            _add_likeness(cosines, snapshot.artists.of_song, listed, others, len(self.skipped), penalties)
        return penalties


def skips_of(history: History, now: int, skipped: Ints, session: Ints) -> Skips | None:
    """From a pooled history, and the songs that a request says were skipped and played."""
    if not len(skipped) and not np.count_nonzero(history.skips):
        return None
    lately = history.listens.part(slice(-_SETTINGS.latest_listens, None))
    return Skips(
        *_doubts(*history[:5], *history.listens, now),
        skipped=_union(lately.songs[lately.skipped], skipped),
        enjoyed=_union(lately.songs[~lately.skipped], session[-_SETTINGS.latest_listens :]),
    )


def _union(first: Ints, second: Ints) -> Ints:
    return np.array(sorted({*first.tolist(), *second.tolist()}), np.int32)


@kernel
def _doubts(
    songs: Ints,
    plays: Longs,
    ratings: Longs,
    skips: Longs,
    played_at: Longs,
    heard: Ints,
    heard_at: Longs,
    was_skip: Mask,
    now: int,
) -> tuple[Ints, Ints, Floats]:
    """The first three fields of `Skips`."""
    last, doubted = np.zeros(len(songs), np.int32), np.zeros(len(songs), np.int32)
    doubts, last_count, count = np.zeros(len(songs), np.float32), 0, 0
    # The skips that no play of their song has followed.
    in_a_row, skipped_at = np.zeros(len(songs), np.int64), np.zeros(len(songs), np.int64)
    for listen, song in enumerate(heard):
        place = np.searchsorted(songs, song)
        if place < len(songs) and songs[place] == song:
            in_a_row[place], skipped_at[place] = (in_a_row[place] + 1) * was_skip[listen], heard_at[listen]
    for place, song in enumerate(songs):
        if not skips[place]:
            continue
        # A player may have reported a later play.
        run = in_a_row[place] * (skipped_at[place] >= played_at[place])
        resting = (run > 0) & (now > 0) & (skipped_at[place] > now - _SETTINGS.rest_s)
        run = max(run, skips[place] - _SETTINGS.per_play * plays[place])
        if resting or run >= _SETTINGS.worn_out:
            last[last_count] = song
            last_count += 1
        doubted[count], doubts[count] = song, run / (run + 1)
        if plays[place] or ratings[place]:
            doubts[count] = min(max((run - _SETTINGS.forgiven) / _SETTINGS.worn_out, 0), 1)
        count += 1
    return last[:last_count], doubted[:count], doubts[:count]


@kernel
def _own_doubts(songs: Ints, doubts: Floats, listed: Ints, marks: Ints) -> Floats:
    for place, song in enumerate(songs):
        marks[song] = place + 1
    found = np.zeros(len(listed), np.float32)
    for place, song in enumerate(listed):
        found[place] = doubts[marks[song] - 1] if marks[song] else 0
    unmark(songs, marks)
    return found


@kernel
def _add_likeness(
    cosines: Floats, artists: Ints, listed: Ints, others: Ints, skipped: int, penalties: Floats
) -> None:
    """The first of `others` were skipped. Songs that share an artist count as wholly alike."""
    for place, song in enumerate(listed):
        against = most = support = 0.0
        for index, other in enumerate(others):
            likeness = max(cosines[place, index], 0) ** 2
            for own in range(artists.shape[1]):
                for theirs in range(artists.shape[1] * (artists[song, own] != NONE)):
                    likeness = 1 if artists[song, own] == artists[other, theirs] else likeness
            if index < skipped:
                against, most = against + likeness, max(most, likeness)
            else:
                support += likeness
        against -= most  # one skip may be about that song alone
        penalties[place] += _SETTINGS.steering * against / (against + _SETTINGS.per_play * support + 1)
