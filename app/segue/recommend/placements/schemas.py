from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints, model_validator

from segue.http.fields import Body, Moment, Name, example
from segue.recommend.lists.schemas import ListRequest, SongList, Steering

# The variant of the listeners whom no other takes.
DEFAULT_VARIANT = "default"
# Shares that are meant to add up to 1 may miss it by rounding.
SHARE_SLACK = 1e-6
MOST_IN_A_BATCH = 1000


def _whole_day(value: Any, *, days_later: int) -> Any:
    if isinstance(value, str) and len(value) == len("2027-01-02") and value[4] == "-":
        return datetime.combine(min(date.fromisoformat(value), date(9000, 1, 1)), time(), UTC) + timedelta(
            days_later
        )
    return value


# A bare date takes in the whole of that day, in UTC.
Start = Annotated[Moment, BeforeValidator(partial(_whole_day, days_later=0))]
End = Annotated[Moment, BeforeValidator(partial(_whole_day, days_later=1))]


class Boost(Body):
    tag: Name
    share: float = Field(gt=0, le=1, description="Of each list, for songs that have the tag.")
    until: End | None = Field(default=None, description="A time, or the last day. By default it lasts.")


class Variant(Body):
    # It is also sent in a header.
    name: Annotated[str, StringConstraints(pattern=r"^[!-~]([ -~]{0,62}[!-~])?$")] = Field(
        description="Up to 64 ASCII characters."
    )
    share: float = Field(ge=0, le=1, description="Of the listeners.")
    options: Steering = Field(default=Steering(), description="What differs from the placement's.")


class Placement(Body):
    model_config = example(
        {
            "options": {"n": 12, "not_tag": ["explicit"]},
            "boosts": [{"tag": "featured", "share": 0.25, "until": "2027-03-01T00:00:00Z"}],
            "variants": [
                {"name": "control", "share": 0.5},
                {"name": "adventurous", "share": 0.5, "options": {"shuffle": 0.5}},
            ],
        }
    )

    options: Steering = Field(default=Steering(), description="As the body of `POST /recommendations`.")
    boosts: list[Boost] = Field(default=[], max_length=10)
    variants: list[Variant] = Field(
        default=[], max_length=20, description="Listeners whom their shares leave over are in `default`."
    )
    max_showings: int = Field(
        default=5, ge=0, le=30, description="A song shown this often and never played gives way. 0: never."
    )

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if sum(variant.share for variant in self.variants) > 1 + SHARE_SLACK:
            raise ValueError("The variants' shares add up to more than 1")
        if sum(boost.share for boost in self.boosts) > 1 + SHARE_SLACK:
            raise ValueError("The boosts' shares add up to more than 1")
        if len({variant.name for variant in self.variants}) < len(self.variants):
            raise ValueError("Two variants have one name")
        return self


class NamedPlacement(Placement):
    name: str


class VariantReport(BaseModel):
    name: str
    lists: int
    listeners: int
    plays: int
    skips: int
    play_rate: float = Field(description="Plays for each list shown.")
    interval: list[float] | None = Field(
        description="The lowest and highest play rate, at 95%. Empty with fewer than two listeners."
    )


class PlacementReport(BaseModel):
    variants: list[VariantReport]
    winner: str | None = Field(
        description="The variant that beats all the others by more than chance, if any."
    )


class Batch(Body):
    model_config = example(
        {"requests": [{"user": "u1", "n": 10}, {"user": "u1", "seeds": ["s7"], "n": 10}], "distinct": True}
    )

    requests: list[ListRequest] = Field(max_length=MOST_IN_A_BATCH)
    distinct: bool = Field(
        default=False, description="No recording is in two lists; earlier ones choose first."
    )


class BatchReply(BaseModel):
    lists: list[SongList] = Field(description="In the order of the requests.")
