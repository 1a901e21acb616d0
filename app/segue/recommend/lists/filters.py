"""The filters that every list takes, and the standing rules that hold in all of a listener's lists."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from segue.core.song_fields import SoundKind
from segue.http.fields import Body, Name, Text
from segue.library.songs.schemas import DayOrMoment, ReleaseDate
from segue.recommend.lists import labels, masks
from segue.recommend.lists.masks import Pick, any_label, at_least, at_most, every_label

MAX_NAMES = 50
MAX_BLOCKED = 1000


@dataclass(frozen=True, eq=False)
class Keeps:
    """Makes a field a filter. With its value it is also the key under which its songs are cached."""

    pick: Pick
    # The value that filters nothing, beside None and an empty list.
    unless: str | None = None
    # It depends on what the listener has heard.
    personal: bool = False
    # It names what to keep out, which is usually little.
    excludes: bool = False


def _keeps_out(pick: Pick) -> Keeps:
    return Keeps(lambda scope, value: ~pick(scope, value), excludes=True)


@cache
def _filters_of(model: type[Body]) -> list[tuple[str, Keeps]]:
    fields = model.model_fields.items()
    return [(name, keeps) for name, field in fields for keeps in field.metadata if isinstance(keeps, Keeps)]


class Filtering(Body):
    @cached_property
    def in_force(self) -> tuple[tuple[Keeps, Any], ...]:
        values = ((keeps, getattr(self, name)) for name, keeps in _filters_of(type(self)))
        return tuple(
            (keeps, tuple(value) if isinstance(value, list) else value)
            for keeps, value in values
            if value not in (None, [], keeps.unless)
        )

    def model_copy(self, **how: Any) -> Self:
        copy = super().model_copy(**how)
        vars(copy).pop("in_force", None)
        return copy


def _day(value: Any) -> Any:
    """Release dates have no time of day."""
    return value.partition("T")[0] if isinstance(value, str) else value


def _names(description: str, most: int = MAX_NAMES) -> Any:
    return Field(default=[], max_length=most, description=description)


def _bound(description: str) -> Any:
    return Field(default=None, ge=0, le=1e9, description=description)


Day = Annotated[ReleaseDate, BeforeValidator(_day)]
Familiarity = Annotated[Literal["all", "known", "new"], Keeps(masks.by_familiarity, "all", personal=True)]
NotGenre = Annotated[list[Name], _keeps_out(any_label(labels.genre))]
NotTag = Annotated[list[Name], _keeps_out(any_label(labels.tag))]
NotArtist = Annotated[list[Text], _keeps_out(masks.any_artist)]
NotAlbum = Annotated[list[Text], _keeps_out(masks.any_album)]


class Filters(Filtering):
    genre: Annotated[list[Name], Keeps(any_label(labels.genre))] = _names("Any of these genres.")
    not_genre: NotGenre = _names("None of these genres.")
    tag: Annotated[list[Name], Keeps(every_label(labels.tag))] = _names("All of these tags.")
    any_tag: Annotated[list[Name], Keeps(any_label(labels.tag))] = _names("Any of these tags.")
    not_tag: NotTag = _names("None of these tags.")
    mood: Annotated[list[Name], Keeps(every_label(labels.mood))] = _names("All of these moods.")
    artist: Annotated[list[Text], Keeps(masks.any_artist)] = _names("Any of these artists, by id or name.")
    not_artist: NotArtist = _names("None of these artists.")
    album: Annotated[list[Text], Keeps(masks.any_album)] = _names("Any of these albums, by id or name.")
    not_album: NotAlbum = _names("None of these albums.")
    artists: Familiarity = Field(
        default="all", description="Artists whom this listener has heard, or has not."
    )
    kind: Annotated[Literal[SoundKind, "any"], Keeps(masks.of_kind, "any")] = Field(
        default="music", description="What the audio is. A song that has not been analysed is music."
    )
    released_after: Annotated[Day | None, Keeps(masks.released_after)] = Field(
        default=None, description="A date, month or year, which stands for its first day."
    )
    released_before: Annotated[Day | None, Keeps(masks.released_before)] = Field(
        default=None, description="A date, month or year, which stands for its first day."
    )
    added_after: Annotated[DayOrMoment | None, Keeps(masks.added_after)] = Field(
        default=None, description="A date or a time."
    )
    min_bpm: Annotated[float | None, Keeps(at_least("bpm"))] = _bound("The slowest tempo.")
    max_bpm: Annotated[float | None, Keeps(at_most("bpm"))] = _bound("The fastest tempo.")
    min_energy: Annotated[float | None, Keeps(at_least("energy"))] = _bound("The least energy, from 0 to 1.")
    max_energy: Annotated[float | None, Keeps(at_most("energy"))] = _bound("The most energy, from 0 to 1.")
    min_duration_s: Annotated[float | None, Keeps(at_least("duration_s"))] = _bound("The shortest length.")
    max_duration_s: Annotated[float | None, Keeps(at_most("duration_s"))] = _bound("The longest length.")


class Rule(Filtering):
    not_artist: NotArtist = _names("By id or name.", MAX_BLOCKED)
    not_album: NotAlbum = _names("By id or name.", MAX_BLOCKED)
    not_genre: NotGenre = _names("A song's own genres, or the model's guess.", MAX_BLOCKED)
    not_tag: NotTag = _names("In any case.", MAX_BLOCKED)
    not_folder: Annotated[list[Text], _keeps_out(masks.any_folder)] = _names(
        "A scanned folder's name or path."
    )
    max_duration_s: Annotated[float | None, _keeps_out(masks.longer_than)] = _bound(
        "A song of unknown length passes."
    )
    except_months: list[Annotated[int, Field(ge=1, le=12)]] = Field(
        default=[], max_length=12, description="The months in which the rule rests."
    )
