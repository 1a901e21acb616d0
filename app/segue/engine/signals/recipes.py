"""Every signal, and which of them each kind of list blends."""

from collections.abc import Iterable

import numpy as np

from segue.engine.inputs import Floats
from segue.engine.signals.base import Signal
from segue.engine.signals.colistening import CoListening
from segue.engine.signals.factors import Factors
from segue.engine.signals.groups import Albums, Artists
from segue.engine.signals.popularity import Popularity
from segue.engine.signals.recency import AlbumRecency, ArtistRecency
from segue.engine.signals.replays import Familiarity, Replays
from segue.engine.signals.sequence import Sequence
from segue.engine.signals.sound import Sound
from segue.engine.signals.tags import Tags
from segue.engine.signals.years import Years

# In the order in which they are fitted and asked for candidates. The last has first call on any room left.
_FOR_ANY_SONG = (
    *(Popularity, Artists, Albums, ArtistRecency, AlbumRecency),
    *(Sound, Tags, Years, Factors, CoListening),
)
SIGNALS: tuple[type[Signal], ...] = (*_FOR_ANY_SONG, Sequence, Familiarity, Replays)


class Recipe:
    """The columns of some signals, end to end."""

    def __init__(self, name: str, *signals: type[Signal]) -> None:
        self.name, self.signals = name, signals
        self.columns = [column for signal in signals for column in signal.columns]
        ends = np.cumsum([len(signal.columns) for signal in signals]).tolist()
        self.spans = [
            slice(end - len(signal.columns), end) for signal, end in zip(signals, ends, strict=True)
        ]
        self.reason_columns = {
            reason: self.mask(
                column for signal in signals if signal.reason == reason for column in signal.reason_columns
            )
            for reason in dict.fromkeys(signal.reason for signal in signals)
            if reason
        }
        self.taste_columns = self.mask(column for signal in signals for column in signal.taste_columns)
        self.personal = np.any([self.taste_columns, *self.reason_columns.values()], axis=0)

    def mask(self, columns: Iterable[str]) -> np.ndarray:
        return np.isin(self.columns, list(columns))

    def weights(self, changes: Iterable[tuple[str, float]] = (), *, from_zero: bool = False) -> Floats:
        """The columns' starting weights, or zeros, but for these changes."""
        weights = {
            name: weight * (not from_zero)
            for signal in self.signals
            for name, weight in signal.columns.items()
        }
        weights.update((name, weight) for name, weight in changes if name in weights)
        return np.array(list(weights.values()), np.float32)


DISCOVER = Recipe("discover", *_FOR_ANY_SONG)
AGAIN = Recipe("again", Familiarity, Replays, ArtistRecency, AlbumRecency)
NEXT = Recipe("next", Sequence, *_FOR_ANY_SONG, Familiarity)
RECIPES = DISCOVER, AGAIN, NEXT
