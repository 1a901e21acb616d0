"""The three routes that AudioMuse-AI's plugins call. Every id in them is the music server's own.

With nothing to say they answer 404: Jellyfin would take an empty list to mean its whole library.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

from fastapi import Query
from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Table, select

from segue.core.errors import NotFound
from segue.db.tables import songs
from segue.db.transactions import reading
from segue.http.callers import Caller
from segue.http.fields import Text
from segue.http.guard import CurrentCaller, allow, make_router
from segue.library.songs.artists import artist_meant, public_id, read_aliases
from segue.library.songs.credits import credits_of
from segue.library.songs.service import is_available
from segue.recommend.artists.ranking import rank_owners
from segue.recommend.lists.schemas import MAX_N, ListOptions, Steering
from segue.recommend.lists.song_keys import SongKeys
from segue.recommend.mixes.schemas import PathOptions
from segue.sources.connections.tables import connections
from segue.sources.servers.service import track_ids
from segue.sources.servers.tables import links, server_artists

router = make_router("Instant Mix")

MOST_ARTISTS = 50
SONGS_PER_ARTIST = 5

Count = Annotated[int, Query(ge=1, description="A larger number than Segue gives is taken as its limit.")]
Item = Mapping[str, Any]


class MixTrack(BaseModel):
    item_id: str
    title: str
    author: str
    album: str
    distance: float = Field(description="From 0 to 1. It rises down the list, and measures nothing else.")


class MixPath(BaseModel):
    path: list[MixTrack]


class SongsOfBoth(BaseModel):
    artist1_representative_songs: list[MixTrack] = Field(description="By the artist who was asked about.")
    artist2_representative_songs: list[MixTrack]


class MixArtist(BaseModel):
    artist: str
    artist_id: str
    component_matches: list[SongsOfBoth]


@dataclass(frozen=True)
class Library:
    """What one login sees on one server."""

    user_key: int
    kind: str
    synced_at: float | None

    def rows_of(self, table: Table) -> ColumnElement[bool]:
        return (table.c.user_key == self.user_key) & (table.c.kind == self.kind)

    def song_keys(self) -> SongKeys:
        # Until a sync has ended, they are still changing.
        return (_song_keys if self.synced_at else _song_keys.__wrapped__)(self)

    def tracks(self, items: Sequence[Item]) -> list[MixTrack]:
        with reading() as db:
            ids = track_ids(db, self.user_key, self.kind, [item["id"] for item in items])
        return [
            MixTrack(
                item_id=ids[item["id"]],
                title=item["title"] or "",
                author=item["artist"] or "",
                album=item["album"] or "",
                distance=round(place / (len(items) + 1), 4),
            )
            for place, item in enumerate(items, 1)
            if item["id"] in ids
        ]


@router.get("/api/similar_tracks")
@allow("read", listeners=True, any_parameters=True)
def similar_tracks(item_id: Text, caller: CurrentCaller, n: Count = 10) -> list[MixTrack]:
    """Songs like a track of the listener's server, heard ones included."""
    from segue.recommend.lists.service import recommend

    library = _library_with(links, item_id, caller)
    options, seed = ListOptions(n=min(n, MAX_N), heard="any"), _song_of(library, item_id)
    answer = recommend(caller.user, options, caller=caller, within=library.song_keys(), like=(seed, "both"))
    if answer["fallback"] or not (tracks := library.tracks(answer["items"])):
        raise NotFound("Segue knows of no song like this one yet.")
    return tracks


@router.get("/api/find_path")
@allow("read", listeners=True, any_parameters=True)
def path_between_tracks(
    start_song_id: Text,
    end_song_id: Text,
    caller: CurrentCaller,
    count: Count | None = None,
    max_steps: Count = 25,
) -> MixPath:
    """A list that begins with one track, ends with the other, and changes gradually."""
    from segue.recommend.mixes.paths import find_path

    library = _library_with(links, start_song_id, caller)
    options = PathOptions(to=_song_of(library, end_song_id), n=min(max(count or max_steps, 2), MAX_N))
    answer = find_path(caller.user, _song_of(library, start_song_id), options, within=library.song_keys())
    path = library.tracks(answer["items"])
    # Either song may have several tracks.
    path[0].item_id, path[-1].item_id = start_song_id, end_song_id
    return MixPath(path=path)


@router.get("/api/similar_artists")
@allow("read", listeners=True, any_parameters=True)
def similar_artists_there(
    artist: Annotated[Text, Query(description="The server's id for the artist.")],
    caller: CurrentCaller,
    n: Count = 10,
    include_component_matches: bool = False,
) -> list[MixArtist]:
    """Artists like one of the listener's server. `component_matches` has songs for the artist's radio."""
    library = _library_with(server_artists, artist, caller)
    with reading() as db:
        aliases, columns = read_aliases(db), server_artists.c["remote_id", "name"]
        names: dict[str, str] = dict(
            db.execute(select(*columns).where(library.rows_of(server_artists))).all()
        )
    there = {public_id(artist_meant(name, aliases)): remote_id for remote_id, name in names.items()}
    # Segue may read two artists in a name that the server keeps whole.
    parts = [part for credit in credits_of({"artist": names[artist]}, aliases) for part in credit.parts]
    seeds = [public_id(artist_meant(name, aliases)) for name in dict.fromkeys([names[artist], *parts])]
    steering = {"seed_artists": seeds, "not_artist": seeds, "heard": "any"}
    best, fallback = rank_owners(
        "artist_ids", caller.user, MOST_ARTISTS, within=library.song_keys(), **steering
    )
    similar = [owner for owner in best if owner in there][:n]
    if fallback or not similar:
        raise NotFound("Segue knows of no artist like this one yet.")
    found = [
        MixArtist(artist=names[there[one]], artist_id=there[one], component_matches=[]) for one in similar
    ]
    if include_component_matches:
        _add_songs(library, caller, seeds, dict(zip(similar, found, strict=True)))
    return found


def _add_songs(library: Library, caller: Caller, seeds: list[str], similar: Mapping[str, MixArtist]) -> None:
    """The first artist's songs are dealt out among the others, as the plugin plays each once."""
    from segue.recommend.lists.service import recommend

    def songs_by(artists: list[str], **options: Any) -> list[Item]:
        wanted = Steering.model_construct(
            artist=artists, heard="any", n=SONGS_PER_ARTIST * len(similar), **options
        )
        return list(recommend(caller.user, wanted, caller=caller, within=library.song_keys())["items"])

    own = library.tracks(songs_by(seeds, max_per_artist=0))
    others = songs_by(list(similar), seed_artists=seeds, max_per_artist=SONGS_PER_ARTIST)
    for place, (artist, reply) in enumerate(similar.items()):
        theirs = library.tracks([item for item in others if artist in item["artist_ids"]])
        both = SongsOfBoth(
            artist1_representative_songs=own[place :: len(similar)], artist2_representative_songs=theirs
        )
        reply.component_matches.append(both)


def _library_with(table: Table, remote_id: str, caller: Caller) -> Library:
    """A key for the whole service takes the first listener whose server has the id, and has no rules."""
    same = (connections.c.user_key == table.c.user_key) & (connections.c.kind == table.c.kind)
    query = select(table.c.user_key, table.c.kind, connections.c.succeeded_at).join_from(
        connections, table, same
    )
    if caller.user_key is not None:
        query = query.where(connections.c.user_key == caller.user_key)
    with reading() as db:
        found = db.execute(
            query.where(table.c.remote_id == remote_id).order_by(*connections.primary_key)
        ).first()
    if found is None:
        raise _unlisted(remote_id)
    return Library(*found)


def _song_of(library: Library, remote_id: str) -> str:
    query = select(songs.c.id).join(links, links.c.song_key == songs.c.key).where(is_available)
    with reading() as db:
        song = db.scalar(
            query.where(library.rows_of(links), links.c.remote_id == remote_id, links.c.missed == 0)
        )
    if song is None:
        raise _unlisted(remote_id)
    return str(song)


def _unlisted(remote_id: str) -> NotFound:
    return NotFound(f"No music server that is connected for you had the id {remote_id!r} at its last sync.")


@lru_cache(maxsize=16)
def _song_keys(library: Library) -> SongKeys:
    with reading() as db:
        return SongKeys.read(db, select(links.c.song_key).where(library.rows_of(links), links.c.missed == 0))
