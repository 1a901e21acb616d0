"""Ranking artists and albums by where their songs stand in a long list."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

# A song counts half as much at this place as at the top.
HALVING_PLACE = 5


def by_their_songs(items: Sequence[dict[str, Any]], field: str) -> list[str]:
    """The ids in the items' `field`, best first. Each further song counts half as much as the one before."""
    scores: dict[str, float] = {}
    seen: Counter[str] = Counter()
    for place, item in enumerate(items):
        for owner in item[field] if isinstance(item[field], list) else filter(None, [item[field]]):
            scores[owner] = scores.get(owner, 0) + 0.5 ** seen[owner] / (1 + place / HALVING_PLACE)
            seen[owner] += 1
    return sorted(scores, key=lambda owner: -scores[owner])
