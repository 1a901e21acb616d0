"""Songs from the same years as the listener's."""

from typing import ClassVar

import numpy as np

from segue.engine.inputs import NONE, Catalogue, Floats, Ints
from segue.engine.settings import SETTINGS
from segue.engine.signals.base import Signal, Taste

_FIRST, _SPAN = 1899, 160  # a year is kept as its distance from the first; 0 stands for none
_APART = np.subtract.outer(np.arange(_SPAN), np.arange(_SPAN))
_NEARNESS = np.exp(-0.5 * (_APART / SETTINGS.content.era_years) ** 2).astype(np.float32)
_NEARNESS[0] = _NEARNESS[:, 0] = 0
_SAME_ERA = 0.7  # the least nearness that deserves the words


class Years(Signal):
    name = "years"
    columns: ClassVar = {"era": 0.5, "release_age": 0.0, "has_year": 0.0}
    reason, reason_columns = "same_era", ("era",)
    per_song: ClassVar = {"years": 0}

    years: np.ndarray  # (songs,)
    latest: int

    def describe(self, catalogue: Catalogue) -> None:
        self.years, self.latest = np.zeros(catalogue.size, np.uint8), 0
        self.update(np.arange(catalogue.size, dtype=np.int32), catalogue)

    def update(self, rows: Ints, changed: Catalogue) -> None:
        years = np.zeros(len(rows), np.int32) if changed.years is None else changed.years
        self.years[rows] = np.clip(years - _FIRST, 1, _SPAN - 1) * (years > 0)
        self.latest = self.latest or int(self.years[rows].max(initial=0))

    def reach(self, taste: Taste, marks: Ints) -> Floats | None:
        """The columns for a song of each year."""
        if not self.latest:
            return None
        weights = np.bincount(self.years[taste.songs], taste.weights, _SPAN).astype(np.float32)
        by_year = np.ones((len(self.columns), _SPAN), np.float32)
        by_year[0] = np.sqrt(_NEARNESS @ weights / max(len(taste.songs), 1))
        by_year[1] = np.log1p(np.maximum(self.latest - np.arange(_SPAN), 0))
        # A song with no year is taken to be of a usual one, so that it loses nothing by it.
        by_year[:, 0] = by_year[0] @ weights / max(len(taste.songs), 1) / 2, 0, 0
        return by_year

    def fill(self, taste: Taste, reach: Floats, songs: Ints, marks: Ints, out: Floats) -> None:
        reach.take(self.years[songs], axis=1, out=out)

    def sources(self, taste: Taste, reach: Floats, songs: Ints, wanted: Floats, marks: Ints) -> Ints:
        near = _NEARNESS[self.years[songs]][:, self.years[taste.songs]] > _SAME_ERA
        near &= songs[:, None] != taste.songs
        return np.where(near.any(axis=1), taste.songs[(near * taste.weights).argmax(axis=1)], NONE)
