"""What a listener's skips say against songs. These are rules, not learned, so that a skip counts at once."""

from typing import NamedTuple

import numpy as np

from segue.engine.inputs import NONE, Floats, History, Ints
from segue.engine.settings import SETTINGS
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
        penalties = np.zeros(len(listed), np.float32)
        if len(self.songs):
            places = np.searchsorted(self.songs, listed).clip(max=len(self.songs) - 1)
            penalties += self.doubts[places] * (self.songs[places] == listed)
        if len(self.skipped) > 1:
            likeness = _likeness(snapshot, listed, self.skipped)
            against = likeness.sum(axis=0) - likeness.max(axis=0)  # one skip may be about that song alone
            support = _likeness(snapshot, listed, self.enjoyed).sum(axis=0)
            penalties += _SETTINGS.steering * against / (against + _SETTINGS.per_play * support + 1)
        return penalties


def skips_of(history: History, now: int, skipped: Ints, session: Ints) -> Skips | None:
    """From a pooled history, and the songs that a request says were skipped and played."""
    if not len(skipped) and not history.skips.any():
        return None
    places = np.flatnonzero(history.skips)
    songs, plays, listens = history.songs[places], history.plays[places], history.listens
    # The skips that no play of their song has followed.
    order = np.argsort(listens.songs, kind="stable")
    by_song = listens.part(order)
    ends = np.searchsorted(by_song.songs, songs, "right")
    latest_play = np.maximum.accumulate(np.where(by_song.skipped, 0, np.arange(1, len(order) + 1)))
    in_a_row = ends - np.maximum(np.searchsorted(by_song.songs, songs), np.append(0, latest_play)[ends])
    skipped_at = np.append(0, by_song.at)[ends]
    in_a_row *= skipped_at >= history.played_at[places]  # a player may have reported a later play
    resting = (in_a_row > 0) & (skipped_at > now - _SETTINGS.rest_s) & (now > 0)

    in_a_row = np.maximum(in_a_row, history.skips[places] - _SETTINGS.per_play * plays)
    doubts = np.where(
        (plays > 0) | (history.ratings[places] > 0),
        np.clip((in_a_row - _SETTINGS.forgiven) / _SETTINGS.worn_out, 0, 1),
        in_a_row / (in_a_row + 1),
    )
    lately = listens.part(slice(-_SETTINGS.latest_listens, None))
    return Skips(
        last=songs[resting | (in_a_row >= _SETTINGS.worn_out)],
        songs=songs,
        doubts=doubts.astype(np.float32),
        skipped=np.union1d(lately.songs[lately.skipped], skipped),
        enjoyed=np.union1d(lately.songs[~lately.skipped], session[-_SETTINGS.latest_listens :]),
    )


def _likeness(snapshot: Snapshot, listed: Ints, others: Ints) -> Floats:
    """Others x listed: 1 for songs that share an artist, and otherwise less, by their sound."""
    vectors, artists = snapshot.sound.vectors, snapshot.artists.of_song
    likeness = np.maximum(vectors[others] @ vectors[listed].T, 0) ** 2
    for theirs in artists[others].T:
        for own in artists[listed].T:
            likeness[(theirs[:, None] == own) & (own != NONE)] = 1
    return np.asarray(likeness)
