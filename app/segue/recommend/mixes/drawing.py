"""Choosing the songs of a mix, from one or more lists of recommendations."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from segue.db.transactions import reading
from segue.engine.ratings import LIKED
from segue.library.listeners.ratings import read_ratings
from segue.library.songs.matching import name_key
from segue.recommend.lists.schemas import MAX_N
from segue.recommend.lists.service import recommend
from segue.recommend.mixes.schemas import Definition

Item = dict[str, Any]


@dataclass
class Draw:
    """`pool` narrows every list to the songs with these keys."""

    user: str
    user_key: int | None
    definition: Definition
    pool: Collection[int] | None
    seed: int
    fallback: str | None = None

    def items(self, kept_ids: Sequence[str]) -> list[Item]:
        """Those of the kept songs that may still be played, in their order, and then new ones."""
        query, share = self.definition.query, self.definition.favourites
        kept = self._still_allowed(kept_ids)
        if (room := query.n - len(kept)) <= 0:
            return kept
        liked = self._liked() if share else set()
        favourites = self._more(kept, round(room * share), only=liked, heard="only")
        others = []
        if share < 1:
            others = self._more(kept + favourites, room - len(favourites), only=self.pool)
        if 0 < share < 1:
            # The listener has heard nearly everything, so the rest is what they know.
            for only in (liked, self.pool):
                taken = kept + favourites + others
                favourites += self._more(taken, query.n - len(taken), only=only, heard="only")
        new = _interleaved(favourites, others)
        return kept + (_artists_apart(new) if query.shuffle else new)

    def _still_allowed(self, ids: Sequence[str]) -> list[Item]:
        """Playing a song does not take it off the mix; hiding, deleting or disliking it does."""
        if not ids:
            return []
        lifted = {"heard": "any", "songs": "all", "not_played_for": None, "max_per_artist": 0, "shuffle": 0}
        options = self.definition.query.model_copy(update=lifted | {"n": len(ids)})
        answer = recommend(self.user, options, only=self.pool, candidates=list(ids))
        allowed = {item["id"]: item for item in answer["items"]}
        return [allowed[song] for song in ids if song in allowed]

    def _liked(self) -> set[int]:
        with reading() as db:
            liked = {song.song_key for song in read_ratings(db, self.user_key) if song.rating >= LIKED}
        return liked if self.pool is None else liked.intersection(self.pool)

    def _more(
        self, taken: list[Item], count: int, *, only: Collection[int] | None, **changes: Any
    ) -> list[Item]:
        if count <= 0 or (only is not None and not only):
            return []
        query = self.definition.query
        # Excluding a song excludes its copies too. The spare songs are for artists who have had their share.
        changes["exclude"] = query.exclude + [item["id"] for item in taken]
        changes["n"] = min(count + len(taken), MAX_N)
        changes["seed"] = self.seed if query.seed is None else query.seed
        answer = recommend(self.user, query.model_copy(update=changes), only=only)
        if "heard" not in changes and answer["items"]:
            self.fallback = answer["fallback"]
        return _within_cap(answer["items"], taken, query.max_per_artist)[:count] if taken else answer["items"]


def _artist(item: Item) -> str | None:
    return name_key(item["artist"]) if item["artist"] else None


def _within_cap(items: list[Item], taken: list[Item], cap: int) -> list[Item]:
    """Songs that would take an artist past the cap go last: it yields before the mix comes up short."""
    songs_by = Counter(map(_artist, taken))

    def excess(item: Item) -> int:
        artist = _artist(item)
        songs_by[artist] += 1
        return max(songs_by[artist] - cap, 0) if artist and cap else 0

    return sorted(items, key=excess)


def _interleaved(*lists: list[Item]) -> list[Item]:
    """Each list spread evenly over the whole."""
    placed = [(place / len(items), item) for items in lists for place, item in enumerate(items)]
    return [item for _, item in sorted(placed, key=lambda pair: pair[0])]


def _artists_apart(items: list[Item]) -> list[Item]:
    """In much the same order, with no artist twice in a row while there is another to play."""
    waiting, ordered, last = list(items), [], None
    while waiting:
        place = next((i for i, item in enumerate(waiting) if last is None or _artist(item) != last), 0)
        ordered.append(waiting.pop(place))
        last = _artist(ordered[-1])
    return ordered
