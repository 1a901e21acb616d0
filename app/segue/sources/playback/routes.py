from collections.abc import Callable
from typing import Any

from fastapi import Response
from pydantic import Field
from sqlalchemy import ColumnElement, Connection, or_, select

from segue.db.dialect import among
from segue.db.tables import songs
from segue.db.transactions import reading
from segue.http.callers import Caller
from segue.http.fields import Body, Id, example
from segue.http.guard import CurrentCaller, allow, make_router
from segue.library.songs.artists import is_by, read_public_id
from segue.library.songs.audio import is_playable
from segue.library.songs.service import is_available, is_visible
from segue.sources.connections.http import in_own_thread
from segue.sources.playback.covers import MEDIA_TYPES, find_cover
from segue.sources.servers.service import has_server_audio, links_in_reach
from segue.sources.servers.tables import links

router = make_router("Audio")

MOST_SONGS = 1000
# Of an album's or an artist's songs, how many are searched for a cover.
SONGS_TRIED = 3
COVER: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {kind: {} for kind in MEDIA_TYPES}}, 204: {"description": "It has none."}},
}


class SongIds(Body):
    model_config = example({"songs": ["s7", "s42"]})

    songs: list[Id] = Field(max_length=MOST_SONGS)


@router.post("/playable")
@allow("read", listeners=True)
def list_playable(body: SongIds, caller: CurrentCaller) -> SongIds:
    """Those of these songs whose audio this key can get just now."""
    in_reach = links_in_reach().where(links.c.song_key == songs.c.key)
    if caller.user_key:
        in_reach = in_reach.where(links.c.user_key == caller.user_key)
    with reading() as db:
        query = select(songs.c.id, songs.c.audio).where(
            among(db, songs.c.id, [] if caller.no_audio else body.songs),
            *_with_audio(caller),
            is_available,
            or_(~has_server_audio(), in_reach.exists()),
        )
        playable = {song for song, audio in db.execute(query) if is_playable(audio)}
    return SongIds(songs=[song for song in body.songs if song in playable])


@router.get("/songs/{song}/cover", **COVER)
@allow("read", listeners=True)
async def song_cover(song: Id, caller: CurrentCaller) -> Response:
    """The picture in the song's file, or a `cover`, `folder` or `front` beside it, or its server's."""
    return await _cover(caller, lambda _: songs.c.id == song)


@router.get("/albums/{album}/cover", **COVER)
@allow("read", listeners=True)
async def album_cover(album: Id, caller: CurrentCaller) -> Response:
    """The cover of one of its songs."""
    return await _cover(caller, lambda _: songs.c.album_id == (read_public_id(album) or 0))


@router.get("/artists/{artist}/cover", **COVER)
@allow("read", listeners=True)
async def artist_cover(artist: Id, caller: CurrentCaller) -> Response:
    """The cover of one of their songs."""
    return await _cover(caller, lambda db: is_by(db, artist))


def _with_audio(caller: Caller) -> tuple[ColumnElement[bool], ...]:
    return songs.c.audio.is_not(None), ~songs.c.missing, ~songs.c.deleted, is_visible(caller.user_key)


async def _cover(caller: Caller, which: Callable[[Connection], ColumnElement[bool]]) -> Response:
    """A 204 and not a 404 for none: a page shows many, and browsers log each failure."""

    def find() -> Response:
        with reading() as db:
            query = select(songs).where(which(db), *_with_audio(caller)).order_by(songs.c.key)
            tried = db.execute(query.limit(SONGS_TRIED)).all()
        cover = next(filter(None, (find_cover(song, caller.user_key) for song in tried)), None)
        # A song that has none may get its audio at any moment.
        headers = {
            "Cache-Control": f"private, max-age={3600 if cover else 60}",
            "Vary": "Authorization, Cookie",
        }
        if cover is None:
            return Response(status_code=204, headers=headers)
        return Response(cover.content, headers=headers, media_type=cover.media_type)

    return await in_own_thread(("covers", caller.key_id), find)
