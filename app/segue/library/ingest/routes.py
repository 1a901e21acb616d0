from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select

from segue.core.errors import Invalid
from segue.db.tables import Record, songs
from segue.db.transactions import reading, writing
from segue.http.callers import Caller
from segue.http.fields import Id, Text
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.paging import Page, Paging
from segue.library.ingest.saving import DESCRIPTION, delete_song, save_songs
from segue.library.songs.audio import is_playable, without_login
from segue.library.songs.matching import fold
from segue.library.songs.own_vectors import imported_embedding_space
from segue.library.songs.schemas import SongFields, SongReply
from segue.library.songs.service import get_song
from segue.library.songs.vectors import drop_vectors, genres_by_song, read_vectors, top_genre

router = make_router("Songs")

MOST_SEARCH_WORDS = 20


@router.get("/songs")
@allow("read", listeners=True)
def list_songs(caller: CurrentCaller, paging: Paging, q: Text = "") -> Page[SongReply]:
    """`q` keeps the songs that have all its words in their artist, title, album or id."""
    words = (songs.c.search.contains(word, autoescape=True) for word in fold(q).split()[:MOST_SEARCH_WORDS])
    with reading() as db:
        rows, cursor = paging.read(db, select(songs).where(~songs.c.deleted, *words), songs.c.key)
        return Page(items=[_shown_to(caller, song) for song in _describe(db, rows)], next_cursor=cursor)


@router.get("/songs/{song}")
@allow("read", listeners=True)
def read_song(song: Id, caller: CurrentCaller) -> SongReply:
    with reading() as db:
        return _shown_to(caller, _describe_fully(db, song))


@router.put("/songs/{song}")
@allow("write")
def put_song(song: Id, fields: SongFields) -> SongReply:
    """Make a song, or replace its description. `hidden`, the duration and the vectors stay unless given."""
    with writing() as db:
        return _save(db, song, dict.fromkeys(DESCRIPTION), fields)


@router.patch("/songs/{song}")
@allow("write")
def patch_song(song: Id, fields: SongFields) -> SongReply:
    """Change the fields given; null clears one."""
    with writing() as db:
        get_song(db, song)
        return _save(db, song, {}, fields)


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


def _save(db: Connection, song: str, defaults: dict[str, Any], fields: SongFields) -> SongReply:
    change = defaults | fields.model_dump(exclude_unset=True) | {"id": song}
    if fields.provider_ids:
        change["provider_ids"] = {provider: str(track) for provider, track in fields.provider_ids.items()}
    if reason := save_songs(db, [change]).rejected.get(song):
        raise Invalid(reason)
    return _describe_fully(db, song)


def _shown_to(caller: Caller, song: SongReply) -> SongReply:
    """A password in a link is only for those who may edit the song, and so have to send it back."""
    if song.audio_url and not (caller.has("write") and caller.user is None):
        song.audio_url = without_login(song.audio_url)
    return song


def _describe_fully(db: Connection, song_id: str) -> SongReply:
    song = get_song(db, song_id)
    [reply] = _describe(db, [song])
    if space := imported_embedding_space(db):
        for embedding in read_vectors(db, space, "embedding", [song.key])[1]:
            # Through text, so that 0.1 comes back as 0.1 and not as the float32 nearest to it.
            reply.embedding = [float(str(number)) for number in embedding]
    return reply


def _describe(db: Connection, rows: Sequence[Record]) -> list[SongReply]:
    heard = genres_by_song(db, [song.key for song in rows])
    replies = []
    for song in rows:
        genres = heard.get(song.key)
        shown = {"tags": song.tags or [], "provider_ids": song.provider_ids or {}, "genres": genres}
        shown |= {"genre": top_genre(genres), "has_audio": is_playable(song.audio)}
        replies.append(SongReply.model_validate(song._asdict() | shown))
    return replies
