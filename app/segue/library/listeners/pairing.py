"""Counting once a listen that several sources reported."""

from collections import deque
from collections.abc import Iterable

# Sources stamp a listen at its start or at its end, and some only to the minute.
STAMP_SLACK_S = 60
TYPICAL_SONG_S = 300


def count_distinct(reports: Iterable[tuple[float, str]], duration_s: float | None) -> int:
    """How many listens lie behind (time, source) reports of one song by one listener.

    A report joins the earliest listen within reach that its source has not reported yet, which pairs two
    sources one to one. The order in which they were imported makes no difference.
    """
    reach = (duration_s or TYPICAL_SONG_S) + STAMP_SLACK_S
    recent: deque[tuple[float, set[str]]] = deque()
    count = 0
    for at, source in sorted(reports):
        while recent and recent[0][0] < at - reach:
            recent.popleft()
        if sources := next((sources for _, sources in recent if source not in sources), None):
            sources.add(source)
        else:
            recent.append((at, {source}))
            count += 1
    return count
