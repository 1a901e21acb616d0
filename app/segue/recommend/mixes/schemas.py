from typing import Literal

from pydantic import BaseModel, Field

from segue.engine.inputs import By, Heard
from segue.http.fields import Body, Id, Name, Text, Timestamp, example
from segue.recommend.lists.schemas import MAX_N, Format, Item, ListOptions, PageOptions, Steering

WEEK_HOURS = 168
TASTE_PREFIX = "taste-"


class MixQuery(Steering):
    n: int = Field(default=50, ge=1, le=MAX_N)


class Definition(Body):
    model_config = example({"name": "Jazz for the evening", "query": {"genre": ["jazz"], "n": 30}})

    name: Name | None = Field(default=None, description="By default, the mix's id.")
    description: Text | None = None
    query: MixQuery = Field(default=MixQuery(), description="As the body of `POST /recommendations`.")
    favourites: float = Field(default=0, ge=0, le=1, description="The share of it for songs already liked.")
    refresh_hours: float = Field(default=24, ge=0.01, le=100_000)
    playlist: bool = Field(default=True, description="Keep it on the listener's server or playlist folder.")
    rotate: bool = Field(default=False, description="Rest the songs that it has offered, and skipped ones.")
    flow: bool = Field(default=True, description="Order it by sound, energy and tempo, and not best first.")
    with_user: Id | None = Field(default=None, description="A second listener whom it must suit.")
    added_within_days: float | None = Field(
        default=None, gt=0, le=100_000, description="Only songs that joined the library this recently."
    )


READY_MADE = {
    "daily": Definition(
        name="Daily mix",
        description="Favourites, with new songs between them.",
        query=MixQuery(shuffle=0.1),
        favourites=0.5,
        rotate=True,
    ),
    "discover": Definition(
        name="Discover",
        description="Songs that you have not heard.",
        query=MixQuery(shuffle=0.4),
        refresh_hours=WEEK_HOURS,
        rotate=True,
    ),
    "rediscover": Definition(
        name="Rediscover",
        description="Songs that you liked, and have not played for three months.",
        query=MixQuery(shuffle=1, not_played_for=90),
        favourites=1,
        refresh_hours=WEEK_HOURS,
        rotate=True,
    ),
    "new-in-library": Definition(
        name="New in your library",
        description="Songs that were added in the last month.",
        query=MixQuery(shuffle=0.4, heard="any"),
        rotate=True,
        added_within_days=30,
    ),
}


def taste_mix(name: str, description: str) -> Definition:
    """A daily mix that stays within one taste."""
    return READY_MADE["daily"].model_copy(update={"name": name, "description": description})


class MixOptions(ListOptions):
    """For a list that has one page. In a reading of a mix, only those that are given count."""

    placement: Name | None = Field(default=None, description="Apply its options, and record the list.")
    format: Format = "json"


class MixSummary(Definition):
    id: str
    custom: bool = Field(description="False for a ready-made mix that has not been changed.")
    refreshed_at: Timestamp | None = Field(description="Empty until it is first asked for.")
    next_refresh_at: Timestamp | None


class MixSongs(BaseModel):
    fallback: Literal["popular"] | None
    items: list[Item]


class MixReply(MixSongs, MixSummary):
    list_id: str | None = Field(default=None, description="With a placement: send it with plays from here.")
    variant: str | None = Field(default=None, description="With a placement: the listener's variant.")


class RadioOptions(PageOptions):
    by: By = Field(
        default="both", description="What makes songs alike: their sound, their listeners or both."
    )
    user: Id | None = Field(default=None, description="Whose history counts; by default, the key's.")
    n: int = Field(default=50, ge=1, le=MAX_N)
    heard: Heard = "any"
    not_played_for: float | None = Field(
        default=3, ge=0, le=100_000, description="Leave out songs played within this many days."
    )
    shuffle: float = Field(default=0.3, ge=0, le=1, description="How far to stray from the best order.")


class SeededRadio(RadioOptions, Steering):
    """The radio of an artist or an album."""


class PathOptions(MixOptions):
    to: Id = Field(description="The song to end with.")
    user: Id | None = Field(default=None, description="Whose history counts; by default, the key's.")
    n: int = Field(default=20, ge=2, le=MAX_N, description="With both ends.")
    heard: Heard = "any"
