"""The ranked songs that a mix chooses from, for one listener or for two."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from segue.engine.inputs import Heard
from segue.recommend.lists.service import recommend
from segue.recommend.lists.song_keys import NO_KEYS, SongKeys
from segue.recommend.mixes.ordering import Item
from segue.recommend.mixes.schemas import MixQuery
from segue.recommend.mixes.scope import Scope

DEPTH = 500
# A ranking holds this many times the mix's songs for each artist, so that rotation has some to choose from.
_SPARE_PER_ARTIST = 10


@dataclass
class Candidates:
    """Every song comes from `recommend`, and so has passed the filters and each listener's rules."""

    users: list[str]
    query: MixQuery
    scope: Scope
    liked: SongKeys = NO_KEYS
    fallback: str | None = field(default=None, init=False)

    def favourites(self, *, without: Collection[str], among: Collection[str] | None = None) -> list[Item]:
        liked = replace(self.scope, copies_of=self.liked)

        return self._ranked("only", liked, without, among) if self.liked else []

    def others(self, heard: Heard, *, without: Collection[str]) -> list[Item]:
        return self._ranked(heard, self.scope, without, None)

    def still_allowed(self, ids: list[str], **lifted: Any) -> list[Item]:
        """Those of these songs that pass, with some options changed, in the same order."""
        own, *others = (
            {item["id"]: item for item in self._rank_again(user, ids, **lifted)} for user in self.users
        )
        return [own[song] for song in ids if all(song in allowed for allowed in (own, *others))]

    def _ranked(
        self,
        heard: Heard,
        within: Scope,
        without: Collection[str],
        among: Collection[str] | None,
    ) -> list[Item]:
        if among is not None and not among:
            return []
        cap = self.query.max_per_artist * _SPARE_PER_ARTIST
        changes = {"n": DEPTH, "heard": heard, "shuffle": 0, "max_per_artist": cap}
        options = self.query.model_copy(update=changes | {"exclude": [*self.query.exclude, *without]})
        ids = None if among is None else list(among)
        answers = [recommend(user, options, within=within, candidates=ids) for user in self.users]
        if heard != "only" and answers[0]["items"]:
            self.fallback = answers[0]["fallback"]
        if len(answers) == 1:
            return answers[0]["items"]
        ids = list(dict.fromkeys(item["id"] for answer in answers for item in answer["items"]))
        return self._suiting_all(ids, "no" if heard == "no" else "any")

    def _suiting_all(self, ids: list[str], heard: Heard) -> list[Item]:
        """By each song's worse place in the two rankings. The reasons are those of the mix's owner."""
        own, other = (self._rank_again(user, ids, heard=heard) for user in self.users)
        places = {item["id"]: place for place, item in enumerate(other)}
        both = [
            (max(place, places[item["id"]]), item) for place, item in enumerate(own) if item["id"] in places
        ]
        return [item for _, item in sorted(both, key=lambda pair: pair[0])]

    def _rank_again(self, user: str, ids: list[str], **changes: Any) -> list[Item]:
        if not ids:
            return []
        options = self.query.model_copy(update={"n": len(ids), "shuffle": 0, "max_per_artist": 0} | changes)
        return recommend(user, options, within=self.scope, candidates=ids)["items"]
