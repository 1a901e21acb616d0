"""Play rates and how sure they are. Listeners are the sample, since one listener's lists go together."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

CHANCE = 0.05
# With fewer, one listener's habits can pass for a difference.
FEWEST_FOR_A_WINNER = 20


@dataclass(frozen=True)
class Rate:
    value: float
    variance: float
    listeners: int
    lists: int

    @classmethod
    def of(cls, lists: NDArray[np.int64], plays: NDArray[np.int64]) -> "Rate":
        """From each listener's counts. The variance is the jackknife's, which allows for heavy users."""
        size, total = len(lists), int(lists.sum())
        if size < 2:
            return cls(float(plays.sum() / max(total, 1)), np.inf, size, total)
        without_each = (plays.sum() - plays) / (total - lists)
        # Even where all behave alike, the next might play one song more.
        variance = max((size - 1) * without_each.var(), 1 / total**2)
        return cls(float(plays.sum() / total), float(variance), size, total)

    def interval(self) -> list[float] | None:
        """A score interval for counts, which stays above 0 and reaches further up where plays are few."""
        if self.listeners < 2:
            return None
        spread = self.variance / self.value if self.value else 1 / self.listeners
        reach = stdtrit(self.listeners - 1, 1 - CHANCE / 2) ** 2 * spread
        middle, half = self.value + reach / 2, np.sqrt(self.value * reach + reach**2 / 4)
        return [max(float(middle - half), 0), float(middle + half)]


def find_winner(rates: Mapping[str, Rate]) -> str | None:
    """Welch's test of the best against each other. Any of them could have come first by luck, so they share
    the chance that is allowed."""
    if len(rates) < 2 or any(rate.listeners < FEWEST_FOR_A_WINNER for rate in rates.values()):
        return None
    *others, leader = sorted(rates, key=lambda name: rates[name].value)
    best = rates[leader]
    for other in map(rates.__getitem__, others):
        needed = stdtrit(min(best.listeners, other.listeners) - 1, 1 - CHANCE / len(rates))
        if best.value - other.value <= needed * np.sqrt(best.variance + other.variance):
            return None
    return leader
