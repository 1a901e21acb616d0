"""Ranking artists and albums by where their songs stand in a long list."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from segue.recommend.lists.schemas import MAX_N, Steering
from segue.recommend.lists.song_keys import SongKeys

# A song counts half as much at this place as at the top.
HALVING_PLACE = 5
SONGS_PER_ARTIST = {"artist_ids": 3, "album_id": 6}


def rank_owners(
    field: Literal["artist_ids", "album_id"],
    user: str | None,
    n: int,
    *,
    within: SongKeys | None = None,
    **options: Any,
) -> tuple[list[str], str | None]:
    """The ids of the best artists or albums, and the list's `fallback`. `options` are those of `Steering`.

    With seeds, the listener's rules hold but their taste plays no part.
    """
    from segue.recommend.lists.service import recommend

    seeds = [*options.get("seed_artists", ()), *options.get("seed_albums", ())]
    options |= {"n": min(MAX_N, 5 * n + 50), "max_per_artist": SONGS_PER_ARTIST[field]}
    answer = recommend(user, Steering.model_construct(**options), within=within, seeds_alone=bool(seeds))
    owners = [owner for owner in _by_their_songs(answer["items"], field) if owner not in seeds]
    return owners[:n], answer["fallback"]


def _by_their_songs(items: Sequence[dict[str, Any]], field: str) -> list[str]:
    """The ids in the items' `field`, best first. Each further song counts half as much as the one before."""
    scores: dict[str, float] = {}
    seen: Counter[str] = Counter()
    for place, item in enumerate(items):
        for owner in item[field] if isinstance(item[field], list) else filter(None, [item[field]]):
            scores[owner] = scores.get(owner, 0) + 0.5 ** seen[owner] / (1 + place / HALVING_PLACE)
            seen[owner] += 1
    return sorted(scores, key=lambda owner: -scores[owner])
