from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from segue.engine.inputs import By, Heard, Songs, Strategy
from segue.engine.inputs import Reason as RankingReason
from segue.http.fields import Id, Name, Text, example
from segue.recommend.lists import cursors
from segue.recommend.lists.filters import MAX_NAMES, Filters

MAX_N = 500
MAX_SEEDS = 300
MAX_SONGS_NAMED = 10_000


Format = Literal["json", "m3u8", "jspf"]


class ListOptions(Filters):
    """What every list takes."""

    n: int = Field(default=20, ge=1, le=MAX_N)
    strategy: Strategy = "hybrid"
    songs: Songs = Field(default="all", description="`new`: nobody has played them; `played`: somebody has.")
    heard: Heard = Field(default="no", description="Songs that this listener has played or liked.")
    not_played_for: float | None = Field(
        default=None, ge=0, le=100_000, description="Leave out songs played within this many days."
    )
    max_per_artist: int = Field(default=3, ge=0, le=1_000_000, description="Per page; 0 lifts the cap.")
    exclude: list[Id] = Field(default=[], max_length=MAX_SONGS_NAMED, description="None of these songs.")
    shuffle: float = Field(default=0, ge=0, le=1, description="How far to stray from the best order.")
    seed: int | None = Field(default=None, ge=0, lt=2**63, description="Repeats a shuffle.")


class Steering(ListOptions):
    """A list that follows songs or genres, beside a listener or without one."""

    seeds: list[Id] = Field(default=[], max_length=MAX_SEEDS, description="More like these songs.")
    seed_artists: list[Text] = Field(
        default=[], max_length=MAX_NAMES, description="More like these artists, by id or name."
    )
    seed_albums: list[Text] = Field(
        default=[], max_length=MAX_NAMES, description="More like these albums, by id or name."
    )
    avoid: list[Id] = Field(default=[], max_length=MAX_SEEDS, description="Less like these songs.")
    genres: dict[Name, Annotated[float, Field(ge=0, le=1e9)]] = Field(
        default={}, max_length=1000, description="Target weights, by genre."
    )


class PageOptions(ListOptions):
    placement: Name | None = Field(default=None, description="Apply its options, and record the list.")
    format: Format = "json"
    cursor: str | None = Field(
        default=None, max_length=cursors.MAX_LENGTH, description="The last page's `next_cursor`."
    )


Repeats = Annotated[bool, Field(description="Whether the session's own songs may come again.")]


class NextOptions(PageOptions):
    heard: Heard = "any"
    repeats: Repeats = False


class SimilarOptions(PageOptions):
    by: By = "both"
    user: Id | None = Field(default=None, description="The listener whose heard and disliked songs count.")


class ListRequest(PageOptions, Steering):
    model_config = example({"user": "u1", "seeds": ["s7", "s9"], "avoid": ["s3"], "n": 10})

    user: Id | None = None
    candidates: list[Id] | None = Field(
        default=None, max_length=MAX_SONGS_NAMED, description="Rank only these."
    )
    session: list[Id] = Field(
        default=[],
        max_length=MAX_SONGS_NAMED,
        description="Songs in the order played: what should follow the last? `heard` then defaults to `any`.",
    )
    skipped: list[Id] = Field(default=[], max_length=MAX_SEEDS, description="Songs skipped in this session.")
    repeats: Repeats = False

    @model_validator(mode="after")
    def _a_session_may_go_on_with_heard_songs(self) -> Self:
        if self.session and "heard" not in self.model_fields_set:
            self.heard = "any"
        return self


class Reason(BaseModel):
    kind: Literal[RankingReason, "path", "boosted"]
    song: str | None = Field(default=None, description="The listener's song, or the seed, that led here.")
    artist: str | None = None
    title: str | None = None
    album: str | None = Field(default=None, description="The album that led here.")
    tag: str | None = Field(default=None, description="The tag that led here.")
    year: int | None = Field(default=None, description="The year of release that led here.")


class Item(BaseModel):
    id: str
    artist: str | None
    title: str | None
    album: str | None
    genre: str | None
    has_audio: bool
    artist_ids: list[str]
    album_id: str | None
    recording: str
    score: float = Field(description="Higher is better. Compare scores only within one list.")
    reason: Reason


class SongList(BaseModel):
    model_config = example(
        {
            **{"user": "u1", "strategy": "hybrid", "fallback": None, "next_cursor": "0.20x1"},
            "unknown_songs": [],
            "items": [
                {
                    **{"id": "s42", "artist": "Scott Joplin", "title": "Solace", "album": None},
                    **{"genre": "jazz", "has_audio": True, "score": 0.83},
                    "reason": {
                        "kind": "same_artist",
                        "song": "s7",
                        "artist": "Scott Joplin",
                        "title": "Bethena",
                    },
                }
            ],
        }
    )

    user: str | None
    strategy: Strategy
    fallback: Literal["popular"] | None = Field(description="Set when the strategy had nothing to go on.")
    next_cursor: str | None
    unknown_songs: list[str] = Field(
        description="The songs, artists and albums that the request names and that do not exist."
    )
    items: list[Item]
    list_id: str | None = Field(default=None, description="With a placement: send it with plays from here.")
    variant: str | None = Field(default=None, description="With a placement: the listener's variant.")
