from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Query, Request, Response

from segue.db.transactions import reading, writing
from segue.http.callers import Caller
from segue.http.fields import Id
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.paging import Page
from segue.library.songs.directory import get_album, get_artist
from segue.library.songs.service import get_song, is_visible
from segue.recommend.lists.direct import list_route
from segue.recommend.lists.playlists import PLAYLIST_RESPONSES, list_reply
from segue.recommend.lists.privacy import for_listener
from segue.recommend.mixes import hooks
from segue.recommend.mixes.filling import current_mixes, fill, filtered, previewed
from segue.recommend.mixes.schemas import (
    Definition,
    MixOptions,
    MixReply,
    MixSongs,
    MixSummary,
    PathOptions,
    RadioOptions,
    SeededRadio,
)
from segue.recommend.mixes.service import Mix, delete_mix, get_mix, list_mixes, save_mix, unsaved_mix

router = make_router("Mixes")


RadioQuery = Annotated[RadioOptions, Query()]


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

    def make(options: MixOptions) -> dict[str, Any]:
        asked = options.model_dump(exclude_unset=True, exclude={"format", "placement"})
        return _reply(filtered(found, asked) if asked else found).model_dump(mode="json", exclude_unset=True)

    answer = _placed(user, options, make)
    return list_reply(answer, options.format, title=answer["name"], request=request)


@router.put("/users/{user}/mixes/{mix}", response_model_exclude_unset=True)
@allow("write", listeners=True)
def define_mix(user: Id, mix: Id, definition: Definition, caller: CurrentCaller) -> MixReply:
    """Make or replace a mix. For a ready-made one give only what should differ; `{}` restores it."""
    return _reply(fill(save_mix(user, mix, definition, caller)))


@router.post("/users/{user}/mixes/preview", response_model_exclude_unset=True)
@allow("read", listeners=True)
def preview_mix(user: Id, definition: Definition, caller: CurrentCaller) -> MixSongs:
    """Songs such as a new mix of this definition would have. Nothing is stored."""
    mix = previewed(unsaved_mix(user, definition, caller))
    return MixSongs.model_validate({"fallback": mix.fallback, "items": mix.items})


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


@list_route(router, "/songs/{song}/radio")
@allow("read", listeners=True)
def song_radio(song: Id, options: RadioQuery, request: Request) -> Response:
    """What to play after this song, heard songs included unless recent. Follow `next_cursor` for more."""
    name = song
    if options.format != "json":
        with reading() as db:
            name = get_song(db, song, is_visible(request.scope["caller"].user_key)).title or song
    return _radio(name, options, request, like=(song, options.by))


@list_route(router, "/artists/{artist}/radio")
@allow("read", listeners=True)
def artist_radio(artist: Id, options: RadioQuery, request: Request) -> Response:
    """This artist's songs and songs like them, as a song's radio plays them."""
    with reading() as db:
        found = get_artist(db, request.scope["caller"].user_key, artist)
    return _radio(found.name, _seeded(options, seed_artists=[found.id]), request)


@list_route(router, "/albums/{album}/radio")
@allow("read", listeners=True)
def album_radio(album: Id, options: RadioQuery, request: Request) -> Response:
    """This album's songs and songs like them, as a song's radio plays them."""
    with reading() as db:
        found = get_album(db, request.scope["caller"].user_key, album)
    return _radio(found.name, _seeded(options, seed_albums=[found.id]), request)


@list_route(router, "/songs/{song}/path")
@allow("read", listeners=True)
def song_path(song: Id, options: Annotated[PathOptions, Query()], request: Request) -> Response:
    """A list that begins with this song, ends with another, and changes gradually."""
    from segue.recommend.mixes.paths import find_path

    user = _listener(options.user, caller := request.scope["caller"])
    answer = _placed(user, options, lambda given: find_path(user, song, for_listener(given, caller.user_key)))
    first, *_, last = (item["title"] or item["id"] for item in answer["items"])
    return list_reply(answer, options.format, title=f"{first} to {last}", request=request)


def _seeded(options: RadioOptions, **seeds: list[str]) -> SeededRadio:
    return SeededRadio.model_validate(options.model_dump(exclude_unset=True) | seeds)


def _radio(name: str, options: RadioOptions, request: Request, **how: Any) -> Response:
    from segue.recommend.mixes.radio import radio

    caller = request.scope["caller"]

    answer = radio(_listener(options.user, caller), options, caller=caller, **how)
    return list_reply(answer, options.format, title=f"{name} radio", request=request)


def _placed(user: str | None, options: MixOptions, make: Callable[[Any], Any]) -> Any:
    return hooks.place_list(options.placement, user, options, make) if options.placement else make(options)


def _listener(named: str | None, caller: Caller) -> str | None:
    if user := named or caller.user:
        caller.must_be(user)
    return user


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
