import re
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, create_model

from segue.core.song_fields import SONG_FIELDS, Shape, SongField, SoundKind
from segue.core.values import MAX_DIMS, MAX_TAGS, MAX_URL_CHARS
from segue.http.fields import Body, Id, Moment, Name, Text, Timestamp, example


def _first_day(value: Any) -> Any:
    """A bare year or month stands for its first day."""
    if re.fullmatch(r"\d{4}(-\d\d)?", str(value)):
        return f"{value}-01-01"[:10]
    return str(value) if isinstance(value, int | float) else value


def _web_address(url: str) -> str:
    if not re.match(r"https?://\S", url, re.IGNORECASE) or not url.isprintable():
        raise ValueError("It must be an http:// or https:// address")
    return url


ReleaseDate = Annotated[date, BeforeValidator(_first_day)]
AudioUrl = Annotated[str, StringConstraints(max_length=MAX_URL_CHARS), AfterValidator(_web_address)]


def _midnight(value: Any) -> Any:
    """A bare date stands for its start, in UTC."""
    if isinstance(value, str) and len(value) == len("2027-01-02") and value[4] == "-":
        return datetime.combine(date.fromisoformat(value), datetime.min.time(), UTC)
    return value


DayOrMoment = Annotated[Moment, BeforeValidator(_midnight)]

# For each shape of field, its type in a request and in a reply.
_TYPES: dict[Shape, tuple[Any, Any]] = {
    "text": (Text, str | None),
    "code": (Annotated[Text, Field(max_length=64)], str | None),
    "url": (AudioUrl, str | None),
    "names": (Annotated[list[Name], Field(max_length=MAX_TAGS)], list[str]),
    "weights": (
        Annotated[dict[Name, Annotated[float, Field(ge=0, le=1)]], Field(max_length=MAX_TAGS)],
        dict[str, float],
    ),
    "ids": (
        Annotated[dict[Name, Annotated[Name | int, AfterValidator(str)]], Field(max_length=50)],
        dict[str, str],
    ),
    "count": (int, int | None),
    "number": (float, float | None),
    "flag": (bool, bool),
    "day": (ReleaseDate, date | None),
    "time": (DayOrMoment, Timestamp | None),
    "kind": (SoundKind, SoundKind | None),
}


def _asked(field: SongField) -> Any:
    """With no default in the schema: a generated client would send it, and undo a takedown."""
    kind = _TYPES[field.shape][0]
    if field.most:
        kind = Annotated[kind, Field(ge=0, le=field.most)]
    if field.shape == "flag":
        return kind, Field(default_factory=bool, description=field.description)
    return kind | None, Field(None, description=field.description)


def _shown(field: SongField) -> Any:
    return _TYPES[field.shape][1], Field(description=field.description)


_Asked: Any = create_model("Asked", __base__=Body, **{field.name: _asked(field) for field in SONG_FIELDS})
_Shown: Any = create_model("Shown", id=(str, ...), **{field.name: _shown(field) for field in SONG_FIELDS})


class SongFields(_Asked):
    model_config = example(
        {"artist": "Scott Joplin", "title": "Maple Leaf Rag", "released": "1916", "tags": ["piano"]}
    )

    embedding: Annotated[list[float], Field(max_length=MAX_DIMS)] | None = Field(
        None, description="Your own audio embedding, of the same length for every song."
    )
    genres: Annotated[dict[Name, float], Field(max_length=MAX_DIMS)] | None = Field(
        None, description="Weights for the model's genres, to use in place of what it hears."
    )


class SongReply(_Shown):
    artist_ids: list[str]
    album_id: str | None
    recording: str = Field(description="Songs with one recording are copies.")
    missing: bool = Field(description="Its file has gone, so it is not recommended.")
    withdrawn: bool = Field(description="A replacing import left it out, so it is not recommended.")
    has_audio: bool = Field(description="GET /songs/{id}/audio can play it.")
    embedding: list[float] | None = Field(None, description="The one that you gave; left out of lists.")
    genres: dict[str, float] | None
    genre: str | None = Field(description="The first of `genre_tags`, or else the model's guess.")
    analysis: Literal["none", "pending", "done", "failed"]
    analysis_error: str | None
    added_at: Timestamp


class Merge(Body):
    model_config = example({"into": "s42"})

    into: Id
