from typing import Annotated, Literal

from pydantic import BaseModel, Field

from segue.http.fields import Body, Id, Moment, Text, Timestamp, example

MAX_PLAYS = 10_000

Order = Literal["catalogue", "plays"]


class Play(Body):
    user: Id
    song: Id
    at: Moment | None = Field(None, description="By default, now.")
    id: Id | None = Field(None, description="Your own name for this event, which makes a retry safe.")
    list_id: Id | None = Field(None, description="The `list_id` of the list that led to it.")
    ms_played: Annotated[int, Field(ge=0, le=10**9)] | None = Field(
        None, description="A play that stops unfinished before 30 s is a skip."
    )


class Plays(Body):
    model_config = example({"plays": [{"user": "u1", "song": "s42", "at": "2027-01-02T09:30:00Z"}]})

    plays: list[Play] = Field(max_length=MAX_PLAYS)


class PlaysReply(BaseModel):
    model_config = example({"accepted": 2})

    accepted: int = Field(description="Repeats included.")


class Rating(Body):
    model_config = example({"rating": 5})

    rating: int = Field(ge=1, le=5, strict=True, description="1 and 2 are dislikes.")


class ExplicitRating(BaseModel):
    rating: int | None = Field(description="Null where the listener has given none.")


class RatedSong(BaseModel):
    song: str
    artist: str | None
    title: str | None
    genre: str | None
    has_audio: bool
    plays: int
    rating: int = Field(description="1 to 5: as given if `explicit`, and otherwise from the play counts.")
    explicit: bool


class Listener(BaseModel):
    id: str
    plays: int
    created_at: Timestamp


class ListenerSummary(Listener):
    songs: int
    ratings: int
    listens: int
    unmatched_listens: int


class OwnMatch(Body):
    model_config = example({"artist": "S. Joplin", "title": "Maple Leaf", "song": "s42"})

    artist: Annotated[Text, Field(pattern=r"\S")]
    title: Annotated[Text, Field(pattern=r"\S")]
    album: Text | None = Field(None, description="Left out, listens from any album are meant.")
    song: Id


class Matched(BaseModel):
    listens: int = Field(description="How many past listens have moved to the song.")
