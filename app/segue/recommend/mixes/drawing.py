"""Choosing the songs of a mix: ranked by the prediction, then rotated, then put in order."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from math import ceil, inf
from operator import itemgetter

import numpy as np
from more_itertools import unique_everseen

from segue.engine.inputs import NONE
from segue.recommend.lists.service import browse
from segue.recommend.lists.song_keys import NO_KEYS, SongKeys
from segue.recommend.mixes import view
from segue.recommend.mixes.candidates import DEPTH, Candidates
from segue.recommend.mixes.ordering import Item, flowing, is_movement, mostly_classical
from segue.recommend.mixes.rotation import MOST_OFFERS, RUN_OF_DRAWS, Memory
from segue.recommend.mixes.schemas import Definition
from segue.recommend.mixes.scope import Scope

# With this many songs to draw on, the limits on repeats come before the share of favourites.
LARGE_LIBRARY = 1500
_RETURNING_SHARE = 0.2  # of a mix, at most, for discoveries that come back as favourites
_TOP_PLACES = 5  # count as nearly equal in a shuffle
# Playing a song does not take it off the mix; hiding, deleting or disliking it does.
_LIFTED_FOR_KEPT = {"heard": "any", "songs": "all", "not_played_for": None, "artists": "all"}


@dataclass
class MixDraw:
    user: str
    definition: Definition
    scope: Scope
    seed: int
    fallback: str | None = None
    unheard: list[str] = field(default_factory=list)  # the ids of the songs that it chose as unheard

    def kept(self, ids: list[str], asked: Collection[str] = ()) -> list[Item]:
        """Those of these songs that may still be played. `asked` names options that hold regardless."""
        scope = replace(self.scope, taste=NO_KEYS, added_since=None)
        lifted = {name: value for name, value in _LIFTED_FOR_KEPT.items() if name not in asked}
        allowed = Candidates(self.users, self.definition.query, scope).still_allowed(ids, **lifted)
        return allowed[: self.definition.query.n]

    def topped_up(self, kept: list[Item], memory: Memory, *, anew: bool = False) -> list[Item]:
        """These songs, and then as many more as there is room for. With `anew` they are ordered as one."""
        choice = _Choice(self, kept, memory)
        new = choice.choose(lambda item: True)
        if any(map(is_movement, new)) and not mostly_classical(kept + new):
            new = choice.choose(lambda item: not is_movement(item))
        self.fallback = choice.candidates.fallback
        self.unheard = [item["id"] for item in new if item["id"] in choice.unheard]
        if not (self.definition.flow and new):
            return kept + new
        return flowing(kept + new) if anew or not kept else kept + flowing(new, after=kept[-1]["id"])

    @property
    def users(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.user, self.definition.with_user))))


class _Choice:
    """Each ranking is asked for only if those before it leave room, and only once."""

    def __init__(self, draw: MixDraw, kept: list[Item], memory: Memory) -> None:
        self.definition, self.query, self.kept = draw.definition, draw.definition.query, kept
        self.seed = draw.seed if self.query.seed is None else self.query.seed
        self.candidates = Candidates(draw.users, self.query, draw.scope)
        self.memory, self.unheard = memory, set[str]()
        songs = self._survey()
        self.is_large = songs >= LARGE_LIBRARY
        # A mix of nothing but unheard songs may offer again those of a draw that was never tried.
        self.discovers = self.definition.favourites == 0 and self.query.heard == "no"
        resting = memory.passed_over() if self.discovers else memory.too_soon(limited=songs >= DEPTH)
        self.barred = memory.skipped.union(item["id"] for item in kept)
        self.resting = self.barred | resting
        self.ranked = cache(self._ranked)

    def choose(self, suits: Callable[[Item], bool]) -> list[Item]:
        room, share = self.query.n - len(self.kept), self.definition.favourites
        favourites: list[Item] = []
        others: list[Item] = []

        def fill(part: list[Item], size: int, *rankings: str, past_cap: bool = True) -> None:
            for ranking in rankings:
                taken = self.kept + favourites + others
                if (count := min(size - len(part), self.query.n - len(taken))) > 0:
                    items = filter(suits, self.ranked(ranking))
                    part += _best(items, count, taken, self.query.max_per_artist, past_cap=past_cap)

        wanted = round(room * share)
        if share == 0:
            fill(others, room, "others", "resting others")
        elif share == 1:
            fill(favourites, room, "favourites", "resting favourites")
        elif self.is_large:
            # A few favourites are spread over the draws, or they would all be resting at once.
            paced = max(len(self.candidates.liked) * MOST_OFFERS // RUN_OF_DRAWS, 1)
            fill(favourites, min(wanted, paced) if self.memory.draws else wanted, "favourites")
            fill(others, room, "others", "favourites", "anything", "skipped")
        else:
            # In a small library a song comes back sooner than an artist goes past the cap.
            for past_cap in (False, True):
                fill(favourites, wanted, "favourites", "resting favourites", past_cap=past_cap)
            for past_cap in (False, True):
                fill(others, room, "others", "favourites", "anything", past_cap=past_cap)
            fill(others, room, "skipped")
        return _interleaved(favourites, others)

    def _survey(self) -> int:
        """Find what the listeners like, and count the songs that the mix may draw on."""
        keys, liked = view.keys_of(self.memory.songs), set()
        for user in reversed(self.candidates.users):  # the owner last
            with browse(
                user, self.query.model_copy(update={"heard": "any"}), self.candidates.scope
            ) as browsing:
                index, codes = browsing.index, view.recordings(browsing.index)
                allowed = browsing.allowed
                liked.update(index.listing.facts.keys[view.liked_among(browsing, allowed)[0]].tolist())
                played_at = dict(
                    zip(codes[browsing.liked].tolist(), browsing.played_at.tolist(), strict=True)
                )
                rows = view.rows_of(index, keys.values())
                offered = zip(keys, np.where(rows == NONE, NONE, codes[rows]).tolist(), strict=True)
        self.candidates.liked = SongKeys.of(list(liked))
        self.memory.played_at = {song: played_at[code] for song, code in offered if code in played_at}
        return int(np.count_nonzero(allowed))

    def _ranked(self, name: str) -> list[Item]:
        candidates, heard = self.candidates, self.query.heard
        any_heard = "any" if heard == "no" else heard
        match name:
            case "favourites":
                returning = candidates.favourites(without=self.resting, among=self.memory.returning())
                first = returning[: ceil(self.query.n * _RETURNING_SHARE)]
                return first + self._rotated(candidates.favourites(without=self.resting))
            case "resting favourites":
                return self._rotated(candidates.favourites(without=self.barred), in_turn=True)
            case "anything":
                return self._rotated(candidates.others(any_heard, without=self.barred), in_turn=True)
            case "skipped":
                return candidates.others(any_heard, without=[item["id"] for item in self.kept])
        is_resting = name == "resting others"
        items = candidates.others(heard, without=self.barred if is_resting else self.resting)
        self.unheard.update(item["id"] for item in items if heard == "no")
        return self._rotated(items, in_turn=is_resting)

    def _rotated(self, items: list[Item], *, in_turn: bool = False) -> list[Item]:
        """Shuffled, with songs that were offered lately further down. A small library's simply take turns."""
        costs = np.log(np.arange(len(items)) + _TOP_PLACES)
        costs -= self.query.shuffle * np.random.default_rng(self.seed).gumbel(size=len(items))
        costs += [self.memory.fatigue.get(item["id"], 0) for item in items]
        items = [items[place] for place in costs.argsort()]
        is_small = not self.is_large or self.definition.favourites == 1
        if in_turn or (is_small and len(items) < DEPTH and not self.discovers):
            items.sort(key=lambda item: -self.memory.draws_ago.get(item["id"], inf))
        return items


def _best(items: Iterable[Item], count: int, taken: list[Item], cap: int, *, past_cap: bool) -> list[Item]:
    """The first that are not taken. With `past_cap`, the cap on each artist rises until there are enough."""
    recordings = {item["recording"] for item in taken}
    songs_by = Counter(artist for item in taken for artist in item["artist_ids"])
    chosen: list[Item] = []
    waiting = list(unique_everseen(items, key=itemgetter("recording")))
    waiting, limit = [item for item in waiting if item["recording"] not in recordings], cap or inf
    while waiting and len(chosen) < count:
        items, waiting = waiting, []
        for item in items:
            if len(chosen) < count and all(songs_by[artist] < limit for artist in item["artist_ids"]):
                chosen.append(item)
                songs_by.update(item["artist_ids"])
            elif past_cap:
                waiting.append(item)
        limit += 1
    return chosen


def _interleaved(*lists: list[Item]) -> list[Item]:
    """Each list spread evenly over the whole."""
    placed = [(place / len(items), item) for items in lists for place, item in enumerate(items)]
    return [item for _, item in sorted(placed, key=lambda pair: pair[0])]
