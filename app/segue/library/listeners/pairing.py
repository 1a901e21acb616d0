"""Counting once a listen that several sources reported."""

from collections import deque
from collections.abc import Iterable
from typing import Any, TypeVar

# Sources stamp a listen at its start or at its end, and some only to the minute.
STAMP_SLACK_S = 60
TYPICAL_SONG_S = 300


Report = TypeVar("Report", bound=tuple[Any, ...])


def find_echoes(reports: Iterable[Report], duration_s: float | None) -> list[Report]:
    """Of reports that begin (time, source), of one recording by one listener, those that repeat another.

    A report joins the earliest listen within reach that its source has not reported yet, which pairs two
    sources one to one. The order in which they were imported makes no difference.
    """
    reach = (duration_s or TYPICAL_SONG_S) + STAMP_SLACK_S
    recent: deque[tuple[float, set[str]]] = deque()
    echoes = []
    for report in sorted(reports):
        at, source = report[:2]
        while recent and recent[0][0] < at - reach:
            recent.popleft()
        if sources := next((sources for _, sources in recent if source not in sources), None):
            sources.add(source)
            echoes.append(report)
        else:
            recent.append((at, {source}))
    return echoes
