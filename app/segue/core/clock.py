"""Judging stored times by a clock that may be set back. Within one machine's life, use `time.monotonic`."""

import time

# How far machines' clocks may disagree. A stored time further ahead is from before the clock was set back.
SKEW_S = 5


def has_passed(seconds: float, *, since: float) -> bool:
    """Also true once the clock has been set back, when nobody can tell how long it has been."""
    return not -SKEW_S < time.time() - since < seconds
