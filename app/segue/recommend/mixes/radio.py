"""What to play after a song, or around an artist or an album."""

from typing import Any

import numpy as np

from segue.db.transactions import reading
from segue.engine.inputs import Mask
from segue.library.listeners.service import find_users
from segue.recommend.lists.draws import Answer
from segue.recommend.lists.schemas import ListOptions, PageOptions
from segue.recommend.lists.service import recommend
from segue.recommend.lists.serving_index import ServingIndex
from segue.recommend.mixes.ordering import flowing, mostly_classical
from segue.recommend.mixes.scope import Scope
from segue.recommend.mixes.targets import songs_out_of_reach

_SONGS_JUDGED = 20


def radio(user: str | None, options: PageOptions, **how: Any) -> Answer:
    """A page as `recommend` gives it, in an order that flows, and without what a mix would leave out."""
    scope = playable_by(user, options)

    def without_movements(index: ServingIndex) -> Mask:
        return scope(index) & np.equal(index.listing.facts.works, 0)

    # Every page must draw on the same songs, so the best few decide, whoever listens.
    best = options.model_copy(update={"n": _SONGS_JUDGED, "shuffle": 0, "placement": None})
    is_classical = mostly_classical(recommend(None, best, within=scope, radio=True, **how)["items"])
    within = scope if is_classical else without_movements
    answer = recommend(user, options, cursor=options.cursor, within=within, radio=True, **how)
    seed = how["like"][0] if "like" in how and not options.cursor else None
    answer["items"] = flowing(answer["items"], after=seed)
    return answer


def playable_by(user: str | None, options: ListOptions) -> Scope:
    with reading() as db:
        out_of_reach = songs_out_of_reach(db, find_users(db, [user]).get(user)) if user else ()
    return Scope(options, out_of_reach=out_of_reach)
