"""What to play after a song, or around an artist or an album."""

from dataclasses import replace
from typing import Any

from segue.db.transactions import reading
from segue.library.listeners.service import find_users
from segue.recommend.lists.cursors import MOST_NAMED, Cursor
from segue.recommend.lists.draws import Answer
from segue.recommend.lists.schemas import ListOptions, PageOptions
from segue.recommend.lists.service import recommend
from segue.recommend.mixes.ordering import flowing, is_movement, mostly_classical
from segue.recommend.mixes.scope import Scope
from segue.recommend.mixes.targets import songs_out_of_reach

_SONGS_JUDGED = 20


def radio(user: str | None, options: PageOptions, **how: Any) -> Answer:
    """A page as `recommend` gives it, in an order that flows, and without what a mix would leave out."""
    scope = playable_by(user, options)

    def page(within: Scope) -> Answer:
        return recommend(user, options, cursor=options.cursor, within=within, radio=True, **how)

    # Most pages have no movement, and so need no judging. A placement's is recorded, and is drawn only once.
    answer = None if options.placement or _counts_pages(options) else page(scope)
    if answer is None or any(map(is_movement, answer["items"])):
        # Every page must come to the same judgement, so the best few decide, whoever listens.
        best = options.model_copy(update={"n": _SONGS_JUDGED, "shuffle": 0, "placement": None})
        if mostly_classical(recommend(None, best, within=scope, radio=True, **how)["items"]):
            answer = answer or page(scope)
        else:
            answer = page(replace(scope, movements=False))
    seed = how["like"][0] if "like" in how and not options.cursor else None
    answer["items"] = flowing(answer["items"], after=seed)
    return answer


def _counts_pages(options: PageOptions) -> bool:
    """Past the songs that its cursor can name, a radio deals its pages again, always from one pool."""
    position = Cursor.read(options.cursor) if options.cursor else Cursor(0)
    return bool(position.pages) or len(position.served) + options.n > MOST_NAMED


def playable_by(user: str | None, options: ListOptions) -> Scope:
    if not user:
        return Scope.under(options)
    with reading() as db:
        return Scope.under(options, out_of_reach=songs_out_of_reach(db, find_users(db, [user]).get(user)))
