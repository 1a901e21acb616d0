from typing import Any

from sqlalchemy import Connection, select

from segue.core.errors import Invalid
from segue.core.song_fields import SONG_FIELDS
from segue.db.tables import songs
from segue.db.transactions import reading, writing
from segue.http.callers import Caller
from segue.http.fields import Id, Name, Text
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.paging import Page, Paging
from segue.library.ingest import repairs
from segue.library.ingest.saving import delete_song, save_songs
from segue.library.songs.artists import is_by, read_public_id
from segue.library.songs.matching import search_words
from segue.library.songs.own_vectors import imported_embedding_space
from segue.library.songs.schemas import Merge, SongFields, SongReply
from segue.library.songs.service import get_song, is_visible
from segue.library.songs.showing import describe
from segue.library.songs.vectors import drop_vectors, read_vectors

router = make_router("Songs")

REPLACED = {field.name: None for field in SONG_FIELDS if not field.lasting} | {"withdrawn": False}


@router.get("/songs")
@allow("read", listeners=True)
def list_songs(
    caller: CurrentCaller,
    paging: Paging,
    q: Text = "",
    artist: Text | None = None,
    album: Name | None = None,
    recording: Name | None = None,
) -> Page[SongReply]:
    """`q` keeps the songs that have all its words in their names or id. `artist` is an id or a name, and
    `album` and `recording` are ids."""
    conditions = [songs.c.search.contains(word, autoescape=True) for word in search_words(q)]
    conditions += [songs.c.album_id == (read_public_id(album) or 0)] if album else []
    conditions += [songs.c.recording == recording] if recording else []
    with reading() as db:
        conditions += [is_by(db, artist)] if artist else []
        query = select(songs).where(~songs.c.deleted, is_visible(caller.user_key), *conditions)
        rows, cursor = paging.read(db, query, songs.c.key)
        return Page(items=describe(db, rows, caller), next_cursor=cursor)


@router.get("/songs/{song}")
@allow("read", listeners=True)
def read_song(song: Id, caller: CurrentCaller) -> SongReply:
    with reading() as db:
        return _describe_fully(db, song, caller)


@router.put("/songs/{song}")
@allow("write")
def put_song(song: Id, fields: SongFields, caller: CurrentCaller) -> SongReply:
    """Make a song, or replace its description. `hidden`, its dates of availability, its length, what can be
    heard in it and its vectors stay unless given."""
    with writing() as db:
        _save(db, song, REPLACED, fields)
        return _describe_fully(db, song, caller)


@router.patch("/songs/{song}")
@allow("write")
def patch_song(song: Id, fields: SongFields, caller: CurrentCaller) -> SongReply:
    """Change the fields given; null clears one."""
    with writing() as db:
        get_song(db, song)
        _save(db, song, {}, fields)
        return _describe_fully(db, song, caller)


@router.post("/songs/{song}/merge")
@allow("write")
def merge_song(song: Id, body: Merge, caller: CurrentCaller) -> SongReply:
    """Declare it a copy of another song. Both stay, share their plays, and are never in one list."""
    with writing() as db:
        repairs.merge_songs(db, get_song(db, song), get_song(db, body.into))
        return _describe_fully(db, song, caller)


@router.post("/songs/{song}/split")
@allow("write")
def split_song(song: Id, caller: CurrentCaller) -> SongReply:
    """Declare it a recording of its own, whatever its names."""
    with writing() as db:
        repairs.split_song(db, get_song(db, song))
        return _describe_fully(db, song, caller)


@router.delete("/songs/{song}", status_code=204)
@allow("write")
def remove_song(song: Id) -> None:
    """Remove a song with its vectors and its uploaded audio. Only a PUT or an import brings it back."""
    with writing() as db:
        delete_song(db, get_song(db, song))


@router.delete("/embeddings", status_code=204)
def remove_embeddings() -> None:
    """Remove every imported embedding, to make way for another kind. The model's own vectors stay."""
    with writing() as db:
        if space := imported_embedding_space(db):
            drop_vectors(db, space.name)


def _save(db: Connection, song: str, defaults: dict[str, Any], fields: SongFields) -> None:
    change = defaults | fields.model_dump(exclude_unset=True) | {"id": song}
    if reason := save_songs(db, [change], by_caller=True).rejected.get(song):
        raise Invalid(reason)


def _describe_fully(db: Connection, song_id: str, caller: Caller) -> SongReply:
    song = get_song(db, song_id, is_visible(caller.user_key))
    [reply] = describe(db, [song], caller)
    if space := imported_embedding_space(db):
        for embedding in read_vectors(db, space, "embedding", [song.key])[1]:
            # Through text, so that 0.1 comes back as 0.1 and not as the float32 nearest to it.
            reply.embedding = [float(str(number)) for number in embedding]
    return reply
