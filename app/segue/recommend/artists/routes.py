from typing import Annotated, Any, Generic, Literal

from fastapi import Query
from pydantic import BaseModel, Field

from segue.db.transactions import reading, writing
from segue.http.callers import Caller
from segue.http.fields import Body, Id, Text, example
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.paging import Page, Paging
from segue.library.ingest.repairs import alias_artist
from segue.library.songs.artists import artist_meant, is_by
from segue.library.songs.directory import (
    ALBUMS,
    ARTISTS,
    Album,
    Artist,
    Directory,
    Named,
    get_album,
    get_artist,
)
from segue.recommend.artists.ranking import rank_owners
from segue.recommend.lists.filters import Familiarity, Filters

router = make_router("Artists and albums")

MOST_RANKED = 100


class Options(Filters):
    """The filters choose the songs that count."""

    n: int = Field(default=20, ge=1, le=MOST_RANKED)


class NewArtists(Options):
    artists: Familiarity = Field(
        default="new", description="Artists whom this listener has heard, or has not."
    )


class SimilarOptions(Options):
    user: Id | None = Field(default=None, description="The listener whose rules hold; by default, the key's.")


class Ranked(BaseModel, Generic[Named]):
    fallback: Literal["popular"] | None = Field(description="Set when there was nothing to go on.")
    items: list[Named]


class ArtistMerge(Body):
    model_config = example({"into": "Scott Joplin"})

    into: Text = Field(description="The artist to keep, by id or by name.")


@router.get("/artists")
@allow("read", listeners=True)
def list_artists(caller: CurrentCaller, paging: Paging, q: Text = "") -> Page[Artist]:
    """By name. `q` keeps those whose name has all its words."""
    with reading() as db:
        return ARTISTS.search(db, caller.user_key, q, paging)


@router.get("/albums")
@allow("read", listeners=True)
def list_albums(
    caller: CurrentCaller, paging: Paging, q: Text = "", artist: Text | None = None
) -> Page[Album]:
    """By name. `q` keeps those that have all its words in their name or their artist's."""
    with reading() as db:
        theirs = [is_by(db, artist)] if artist else []
        return ALBUMS.search(db, caller.user_key, q, paging, *theirs)


@router.get("/artists/{artist}")
@allow("read", listeners=True)
def read_artist(artist: Id, caller: CurrentCaller) -> Artist:
    """By id or by name."""
    with reading() as db:
        return get_artist(db, caller.user_key, artist)


@router.get("/albums/{album}")
@allow("read", listeners=True)
def read_album(album: Id, caller: CurrentCaller) -> Album:
    with reading() as db:
        return get_album(db, caller.user_key, album)


@router.post("/artists/{artist}/merge")
@allow("write")
def merge_artist(artist: Id, body: ArtistMerge) -> Artist:
    """The name becomes an alias, in songs and in listens. It need not be a name that any song has."""
    with writing() as db:
        into = get_artist(db, None, body.into)
        alias_artist(db, artist_meant(artist, {}), into.name)
        return get_artist(db, None, into.id)


@router.get("/artists/{artist}/similar")
@allow("read", listeners=True)
def similar_artists(
    artist: Id, options: Annotated[SimilarOptions, Query()], caller: CurrentCaller
) -> Ranked[Artist]:
    seed = [read_artist(artist, caller).id]
    return _like(ARTISTS, options, caller, seed_artists=seed, not_artist=options.not_artist + seed)


@router.get("/albums/{album}/similar")
@allow("read", listeners=True)
def similar_albums(
    album: Id, options: Annotated[SimilarOptions, Query()], caller: CurrentCaller
) -> Ranked[Album]:
    seed = [read_album(album, caller).id]
    return _like(ALBUMS, options, caller, seed_albums=seed, not_album=options.not_album + seed)


@router.get("/users/{user}/recommendations/artists")
@allow("read", listeners=True)
def recommend_artists(
    user: Id, options: Annotated[NewArtists, Query()], caller: CurrentCaller
) -> Ranked[Artist]:
    """By default, artists whom the listener has not heard."""
    return _ranked(ARTISTS, user, options, caller)


@router.get("/users/{user}/recommendations/albums")
@allow("read", listeners=True)
def recommend_albums(user: Id, options: Annotated[Options, Query()], caller: CurrentCaller) -> Ranked[Album]:
    """By the songs on them that the listener has not heard."""
    return _ranked(ALBUMS, user, options, caller)


def _like(
    directory: Directory[Named], options: SimilarOptions, caller: Caller, **steering: Any
) -> Ranked[Named]:
    if user := options.user or caller.user:
        caller.must_be(user)
    return _ranked(directory, user, options, caller, heard="any", **steering)


def _ranked(
    directory: Directory[Named], user: str | None, options: Options, caller: Caller, **steering: Any
) -> Ranked[Named]:
    filters = {name: getattr(options, name) for name in Filters.model_fields}
    best, fallback = rank_owners(directory.field, user, options.n, **filters | steering)
    ids = [int(owner, 16) for owner in best]
    with reading() as db:
        found = directory.by_ids(db, caller.user_key, ids)
    return Ranked.model_validate(
        {"fallback": fallback, "items": [found[owner] for owner in ids if owner in found]}
    )
