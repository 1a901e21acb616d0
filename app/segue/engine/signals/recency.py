"""When, and how patiently, the listener has played a song's artists and its album."""

from typing import ClassVar

import numpy as np

from segue.engine.inputs import NONE, Floats, Ints, Longs, Mask
from segue.engine.kernels import kernel
from segue.engine.settings import DAY_S
from segue.engine.signals.base import Candidates, Signal, Taste, Training
from segue.engine.signals.groups import Albums, Artists, Groups
from segue.engine.signals.slots import Reach, mark, slot_of, unmark

_COLUMNS = (
    # The group's songs that were played, by the age of their last plays at half-lives of 1, 8 and 64 days.
    *("today", "week", "season"),
    *("tried_today", "tried_week", "tried_season"),  # the same, for songs that were played only once
    *("played", "plays", "passed_over"),  # songs played, their plays, and songs that were only skipped
    *("latest", "any", "skip_share", "unplayed", "untouched"),
)
TODAY, TRIED_TODAY, PLAYED, PLAYS, PASSED_OVER = 0, 3, 6, 7, 8
LATEST, ANY, SKIP_SHARE, UNPLAYED, UNTOUCHED = range(9, len(_COLUMNS))
_SUMS, _SKIPS = LATEST, LATEST + 1  # the table has the columns up to LATEST, and then the skips


def _named(prefix: str, **weights: float) -> dict[str, float]:
    return {f"{prefix}_{column}": weights.get(column, 0.0) for column in _COLUMNS}


class Recency(Signal):
    kind: ClassVar[type[Groups]]
    names_songs = False

    timed: bool  # whether the blend may have learned to count on these columns

    def learn(self, training: Training) -> None:
        self.timed = len(training.log.listeners) > 0

    def reach(self, taste: Taste, marks: Ints) -> Reach | None:
        groups, history = self.peers.of(self.kind), taste.history
        if not len(groups.ids) or not (self.timed or len(history.listens.songs)):
            return None
        return Reach(
            *_reach(groups.of_song, history.songs, history.plays, history.skips, history.played_at, marks)
        )

    def candidates(self, reach: Reach, free: Mask, size: int, marks: Ints) -> Candidates:
        return self.peers.of(self.kind).candidates(reach, free, size, marks)

    def fill(self, taste: Taste, reach: Reach, songs: Ints, marks: Ints, out: Floats) -> None:
        groups = self.peers.of(self.kind)
        _fill(groups.of_song, groups.starts, reach.rows, reach.table, songs, marks, out)


class ArtistRecency(Recency):
    name, kind, share = "artist recency", Artists, 0.1
    columns = _named("artist", today=0.3, week=0.2, skip_share=-0.5)
    reason, reason_columns = "same_artist", tuple(columns)[: PLAYS + 1]


class AlbumRecency(Recency):
    name, kind, share = "album recency", Albums, 0.05
    columns = _named("album", today=0.3, week=0.2)
    reason, reason_columns = "same_album", tuple(columns)[: PLAYS + 1]


@kernel
def _reach(
    of_song: Ints, songs: Ints, plays: Longs, skips: Longs, played_at: Longs, marks: Ints
) -> tuple[Ints, Floats, Floats]:
    latest, credits = 0, 0
    for place, song in enumerate(songs):
        latest = max(latest, played_at[place])
        for credit in range(of_song.shape[1]):
            credits += of_song[song, credit] != NONE
    rows = np.zeros(credits + 2, np.int32)
    table, used = np.zeros((len(rows), _SKIPS + 1), np.float32), np.int64(1)
    for place, song in enumerate(songs):
        days = np.float32((latest - played_at[place]) / DAY_S)
        season = np.exp2(-days / np.float32(64))
        for credit in range(of_song.shape[1]):
            if of_song[song, credit] == NONE:
                break
            slot, used = slot_of(of_song[song, credit], marks, rows, used)
            table[slot, _SKIPS] += skips[place]
            if plays[place] == 0:
                table[slot, PASSED_OVER] += skips[place] > 0
                continue
            table[slot, PLAYED] += 1
            table[slot, PLAYS] += plays[place]
            table[slot, LATEST] = max(table[slot, LATEST], 1 / (1 + days))
            freshness = season
            for span in range(2, -1, -1):
                table[slot, TODAY + span] += freshness
                table[slot, TRIED_TODAY + span] += freshness * (plays[place] == 1)
                freshness = freshness**8 if freshness > 0.1 else np.float32(0)
    unmark(rows[:used], marks)
    closeness = np.zeros(used, np.float32)
    for slot in range(used):
        closeness[slot] = table[slot, TODAY] + table[slot, TODAY + 1] + table[slot, TODAY + 2] / 8
    return rows[:used], closeness, table


@kernel
def _fill(
    of_song: Ints, starts: Ints, rows: Ints, table: Floats, songs: Ints, marks: Ints, out: Floats
) -> None:
    """A song by several artists goes by the one that the listener has played most."""
    mark(rows, marks)
    for place, song in enumerate(songs):
        group = of_song[song, 0]
        if group == NONE:
            continue
        for credit in range(1, of_song.shape[1]):
            other = of_song[song, credit]
            if other != NONE and table[marks[other], PLAYS] > table[marks[group], PLAYS]:
                group = other
        slot = marks[group]
        unplayed = max(starts[group + 1] - starts[group] - table[slot, PLAYED], 0)
        out[UNPLAYED, place] = np.log(1 + unplayed)
        out[UNTOUCHED, place] = np.log(1 + max(unplayed - table[slot, PASSED_OVER], 0))
        if slot:
            for column in range(_SUMS):
                out[column, place] = np.log(np.float32(1) + table[slot, column])
            out[SKIP_SHARE, place] = table[slot, _SKIPS] / (table[slot, _SKIPS] + table[slot, PLAYS] + 2)
        if table[slot, PLAYED]:
            out[LATEST, place], out[ANY, place] = 1 / (1 - np.log(table[slot, LATEST])), 1
    unmark(rows, marks)
