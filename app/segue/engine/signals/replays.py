"""When and how often the listener has played a song itself."""

from typing import ClassVar

import numpy as np

from segue.engine.inputs import Floats, History, Ints
from segue.engine.ratings import LIKED
from segue.engine.settings import DAY_S
from segue.engine.signals.base import Signal, Taste

_HALF_LIFE_DAYS = 1, 4, 16, 64, 256
_SKIP_HALF_LIFE_DAYS = 4, 64
_HALF_LIFE_LISTENS = 30, 150, 750, 3000
_LONG_AGO_DAYS = 3000  # for a play that has no time


def _days_since(history: History, at: np.ndarray) -> Floats:
    """Counted back from the listener's last play."""
    return np.asarray(np.clip((history.played_at.max() - at) / DAY_S, 0, _LONG_AGO_DAYS), np.float32)


def _copy(history: History, columns: Floats, songs: Ints, out: Floats) -> None:
    places = np.searchsorted(history.songs, songs).clip(max=len(history.songs) - 1)
    np.multiply(columns[:, places], history.songs[places] == songs, out=out)


class Familiarity(Signal):
    """From the totals, which every history has."""

    name = "familiarity"
    columns: ClassVar = {"plays": 0.3, "last_played": 1.0, "stars": 0.6, "skip_share": -0.5}
    reason, reason_columns = "played_before", ("plays", "last_played", "stars")

    def reach(self, taste: Taste, marks: Ints) -> Floats | None:
        history = taste.history
        if not len(history.songs):
            return None
        columns = (
            np.log1p(history.plays),
            (history.plays > 0)
            * (1 - np.log1p(_days_since(history, history.played_at)) / np.log1p(_LONG_AGO_DAYS)),
            np.maximum(history.ratings - (LIKED - 1), 0),
            history.skips / (history.skips + history.plays + 1),
        )
        return np.array(columns, np.float32)

    def fill(self, taste: Taste, reach: Floats, songs: Ints, marks: Ints, out: Floats) -> None:
        _copy(taste.history, reach, songs, out)

    def sources(self, taste: Taste, reach: Floats, songs: Ints, wanted: Floats, marks: Ints) -> Ints:
        return songs


class Replays(Signal):
    """From the listens. No one decay suits everyone, so there are several, and each installation learns."""

    name = "replays"
    columns: ClassVar = {
        **{f"plays_{days}_days": 0.3 * (days in (4, 16, 64)) for days in _HALF_LIFE_DAYS},
        **{f"skips_{days}_days": 0.0 for days in _SKIP_HALF_LIFE_DAYS},
        **{f"plays_{listens}_listens": 0.0 for listens in _HALF_LIFE_LISTENS},
        "days_played": 0.5,
        "first_played": 0.0,
    }

    def reach(self, taste: Taste, marks: Ints) -> Floats | None:
        history = taste.history
        if not len(history.songs):
            return None
        listens, count = history.listens, len(history.songs)
        slots = np.zeros(len(marks), np.int32)
        slots[history.songs] = np.arange(1, count + 1)
        places = slots[listens.songs]

        def total(weights: np.ndarray) -> np.ndarray:
            return np.bincount(places, weights, count + 1)[1:]

        played, days = ~listens.skipped, _days_since(history, listens.at)
        # A player may have sent a count and a last time, but no listens.
        last = _days_since(history, history.played_at)
        plays = {
            half_life: np.maximum(
                total(played * np.exp2(-days / half_life)), (history.plays > 0) * np.exp2(-last / half_life)
            )
            for half_life in _HALF_LIFE_DAYS
        }
        skips = {life: total(listens.skipped * np.exp2(-days / life)) for life in _SKIP_HALF_LIFE_DAYS}
        later = np.arange(len(days), 0, -1, dtype=np.float32)
        song_days = np.sort(places[played].astype(np.int64) * (_LONG_AGO_DAYS + 1) + days[played].astype(int))
        song_days = song_days[np.diff(song_days, prepend=-1) > 0]
        days_played = np.bincount(song_days // (_LONG_AGO_DAYS + 1), minlength=count + 1)[1:]
        untimed = np.maximum(history.plays - total(played), 0)
        first = np.zeros(count + 1, np.float32)
        np.maximum.at(first, places, days)
        columns = (
            *map(np.log1p, plays.values()),
            *(skipped / (skipped + plays[life] + 1) for life, skipped in skips.items()),
            *(np.log1p(total(played * np.exp2(-later / life))) for life in _HALF_LIFE_LISTENS),
            np.log1p(days_played + untimed),
            np.log1p(np.maximum(first[1:], last)),
        )
        return np.array(columns, np.float32)

    def fill(self, taste: Taste, reach: Floats, songs: Ints, marks: Ints, out: Floats) -> None:
        _copy(taste.history, reach, songs, out)
