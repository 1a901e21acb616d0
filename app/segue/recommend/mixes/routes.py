from typing import Annotated, Any

from fastapi import Query, Request, Response

from segue.db.transactions import reading, writing
from segue.http.fields import Id
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.paging import Page
from segue.library.songs.service import get_song, is_visible
from segue.recommend.lists.playlists import PLAYLIST_RESPONSES, list_reply
from segue.recommend.lists.privacy import for_listener
from segue.recommend.lists.schemas import SongList
from segue.recommend.mixes.filling import current_mixes, fill, filtered
from segue.recommend.mixes.schemas import (
    Definition,
    MixOptions,
    MixReply,
    MixSummary,
    PathOptions,
    RadioOptions,
)
from segue.recommend.mixes.service import Mix, delete_mix, get_mix, list_mixes, save_mix

router = make_router("Mixes")


@router.get("/users/{user}/mixes")
@allow("read", listeners=True)
def list_listeners_mixes(user: Id) -> Page[MixSummary]:
    """Without their songs: the ready-made ones, one for each of the listener's tastes, and their own."""
    return Page(items=[MixSummary(**_summary(mix)) for mix in current_mixes(user).values()])


@router.get("/users/{user}/mixes/{mix}", response_model=MixReply, responses=PLAYLIST_RESPONSES)
@allow("read", listeners=True)
def read_mix(user: Id, mix: Id, options: Annotated[MixOptions, Query()], request: Request) -> Response:
    """Its songs stay until the next refresh, but for any that are hidden, deleted or disliked.

    With filters, those that fail are replaced in this reply alone."""
    found = fill(_find(user, mix))
    if asked := options.model_dump(include=set(request.query_params) - {"format"}):
        found = filtered(found, asked)
    answer = _reply(found).model_dump(mode="json", exclude_unset=True)
    return list_reply(answer, options.format, title=answer["name"], request=request)


@router.put("/users/{user}/mixes/{mix}", response_model_exclude_unset=True)
@allow("write", listeners=True)
def define_mix(user: Id, mix: Id, definition: Definition, caller: CurrentCaller) -> MixReply:
    """Make or replace a mix. For a ready-made one give only what should differ; `{}` restores it."""
    if definition.with_user:
        caller.must_be(definition.with_user)
    return _reply(fill(save_mix(user, mix, definition)))


@router.post("/users/{user}/mixes/{mix}/refresh", response_model_exclude_unset=True)
@allow("write", listeners=True)
def refresh_mix(user: Id, mix: Id) -> MixReply:
    """Draw it anew, ahead of its schedule."""
    return _reply(fill(_find(user, mix), refresh=True))


@router.delete("/users/{user}/mixes/{mix}", status_code=204)
@allow("write", listeners=True)
def remove_mix(user: Id, mix: Id) -> None:
    """Its playlist goes too."""
    with writing() as db:
        delete_mix(db, user, mix)


@router.get("/songs/{song}/radio", response_model=SongList, responses=PLAYLIST_RESPONSES)
@allow("read", listeners=True)
def song_radio(
    song: Id, options: Annotated[RadioOptions, Query()], caller: CurrentCaller, request: Request
) -> Response:
    """What to play after this song, heard songs included unless recent. Follow `next_cursor` for more."""
    from segue.recommend.mixes.radio import radio

    if user := options.user or caller.user:
        caller.must_be(user)
    with reading() as db:
        title = f"{get_song(db, song, is_visible(caller.user_key)).title or song} radio"
    answer = radio(user, for_listener(options, caller.user_key), like=(song, "both"))
    return list_reply(answer, options.format, title=title, request=request)


@router.get("/songs/{song}/path", response_model=SongList, responses=PLAYLIST_RESPONSES)
@allow("read", listeners=True)
def song_path(
    song: Id, options: Annotated[PathOptions, Query()], caller: CurrentCaller, request: Request
) -> Response:
    """A list that begins with this song, ends with another, and changes gradually."""
    from segue.recommend.mixes.paths import find_path

    if user := options.user or caller.user:
        caller.must_be(user)
    answer = find_path(user, song, for_listener(options, caller.user_key))
    first, *_, last = (item["title"] or item["id"] for item in answer["items"])
    return list_reply(answer, options.format, title=f"{first} to {last}", request=request)


def _find(user: str, mix: str) -> Mix:
    with reading() as db:
        if found := list_mixes(db, user).get(mix):
            return found
    current_mixes(user)  # it may be for a taste that has not been looked for yet
    with reading() as db:
        return get_mix(db, user, mix)


def _summary(mix: Mix) -> dict[str, Any]:
    times = {"refreshed_at": mix.refreshed_at, "next_refresh_at": mix.next_refresh_at}
    return {
        "id": mix.id,
        **mix.definition.model_dump(),
        "custom": bool(mix.row and mix.row.definition),
        **times,
    }


def _reply(mix: Mix) -> MixReply:
    return MixReply.model_validate(_summary(mix) | {"fallback": mix.fallback, "items": mix.items})
