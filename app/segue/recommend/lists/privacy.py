"""Keeping one member of a household from reading what the others play."""

from typing import TypeVar

from sqlalchemy import select

from segue.db.counting import count
from segue.db.tables import users
from segue.db.transactions import reading
from segue.recommend.lists.schemas import ListOptions

Options = TypeVar("Options", bound=ListOptions)

# Among fewer other listeners than this, "somebody has played it" says who.
CROWD = 5
BY_PLAYS = ("popular", "trending")


def for_listener(options: Options, user_key: int | None) -> Options:
    """The options of a list that this listener asked for. In a household they speak of their plays alone."""
    if user_key is None or (options.songs == "all" and options.strategy not in BY_PLAYS):
        return options
    with reading() as db:
        others = count(db, select(users.c.key).where(users.c.key != user_key, users.c.plays > 0).limit(CROWD))
    if others in (0, CROWD):
        return options
    heard = {"all": options.heard, "played": "only", "new": "no"}[options.songs]
    strategy = "hybrid" if options.strategy in BY_PLAYS else options.strategy
    return options.model_copy(update={"songs": "all", "heard": heard, "strategy": strategy})
