"""Types that many requests and replies share."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Path
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
)

from segue.core.values import MAX_ID_CHARS, MAX_TEXT_CHARS

MAX_ROW_ID = 2**63 - 1

# The caller's own name for a song or a listener.
Id = Annotated[
    str,
    StringConstraints(min_length=1, max_length=MAX_ID_CHARS, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$"),
    Field(description="1 to 256 characters, none of them a control character."),
]
Name = Id
# PostgreSQL cannot store a NUL.
Text = Annotated[str, StringConstraints(max_length=MAX_TEXT_CHARS, pattern=r"^[^\x00]*$")]
RowId = Path(ge=1, le=MAX_ROW_ID)


def _from_unix(value: Any) -> Any:
    return datetime.fromtimestamp(value, UTC) if isinstance(value, int | float) else value


def _storable(moment: datetime) -> datetime:
    if not 1970 <= moment.year <= 9000:
        raise ValueError("The time must be in 1970 or later, and before the year 9000")
    return moment


# In replies: made from the Unix seconds that the database holds.
Timestamp = Annotated[datetime, BeforeValidator(_from_unix)]
# In requests: a time without a zone would be a guess, so it is refused.
Moment = Annotated[AwareDatetime, AfterValidator(_storable)]


class Body(BaseModel):
    """A request's body, in which an unknown field is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def example(value: dict[str, Any]) -> ConfigDict:
    """A model's config, with an example for the API docs."""
    return ConfigDict(json_schema_extra={"examples": [value]})
