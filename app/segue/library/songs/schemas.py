import re
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints

from segue.core.values import MAX_DIMS, MAX_DURATION_S, MAX_TAGS, MAX_URL_CHARS
from segue.http.fields import Body, Name, Text, Timestamp, example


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


class SongFields(Body):
    model_config = example(
        {"artist": "Scott Joplin", "title": "Maple Leaf Rag", "released": "1916", "tags": ["piano"]}
    )

    artist: Text | None = None
    title: Text | None = None
    album: Text | None = None
    tags: Annotated[list[Name], Field(max_length=MAX_TAGS)] | None = None
    released: ReleaseDate | None = Field(None, description="A date, or a year or month alone.")
    mbid: Annotated[Text, Field(max_length=64)] | None = Field(None, description="MusicBrainz recording id.")
    provider_ids: Annotated[dict[Name, Name | int], Field(max_length=50)] | None = None
    duration_s: Annotated[float, Field(ge=0, le=MAX_DURATION_S)] | None = None
    hidden: bool = Field(False, description="A hidden song is never recommended.")
    audio_url: AudioUrl | None = Field(None, description="A clip for a worker to fetch and analyse.")
    embedding: Annotated[list[float], Field(max_length=MAX_DIMS)] | None = Field(
        None, description="Your own audio embedding, of the same length for every song."
    )
    genres: Annotated[dict[Name, float], Field(max_length=MAX_DIMS)] | None = Field(
        None, description="Weights for the model's genres, to use in place of what it hears."
    )


class SongReply(BaseModel):
    id: str
    artist: str | None
    title: str | None
    album: str | None
    tags: list[str]
    released: date | None
    mbid: str | None
    provider_ids: dict[str, str]
    duration_s: float | None
    hidden: bool
    missing: bool = Field(description="Its file has gone, so it is not recommended.")
    audio_url: str | None
    has_audio: bool = Field(description="GET /songs/{id}/audio can play it.")
    embedding: list[float] | None = Field(None, description="The one that you gave; left out of lists.")
    genres: dict[str, float] | None
    genre: str | None
    analysis: Literal["none", "pending", "done", "failed"]
    analysis_error: str | None
    added_at: Timestamp
