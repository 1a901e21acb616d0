"""All that is stored of one listener's listening."""

from pydantic import BaseModel, Field
from sqlalchemy import Connection, func, select

from segue.db.tables import Record, listens, plays, songs
from segue.http.fields import Timestamp


class ExportedSong(BaseModel):
    song: str
    artist: str | None
    title: str | None
    plays: int
    skips: int
    rating: int | None = Field(description="The explicit rating.")
    last_played: Timestamp | None


class ExportedListen(BaseModel):
    song: str | None
    at: Timestamp | None
    source: str
    artist: str | None
    title: str | None
    album: str | None
    mbid: str | None
    ms_played: int | None
    skipped: bool


class ListenerExport(BaseModel):
    user: str
    songs: list[ExportedSong]
    listens: list[ExportedListen]


def export_listener(db: Connection, user: Record) -> ListenerExport:
    song = songs.c.id.label("song")
    totals = select(
        song,
        *songs.c["artist", "title"],
        *plays.c["plays", "skips"],
        func.nullif(plays.c.rating, 0).label("rating"),
        func.nullif(plays.c.last_played, 0).label("last_played"),
    ).join_from(plays, songs, songs.c.key == plays.c.song_key)
    events = select(song, listens).outerjoin_from(listens, songs, songs.c.key == listens.c.song_key)
    heard = db.execute(totals.where(plays.c.user_key == user.key).order_by(songs.c.id)).mappings().all()
    timed = db.execute(events.where(listens.c.user_key == user.key).order_by(listens.c.key)).mappings().all()
    return ListenerExport.model_validate({"user": user.id, "songs": heard, "listens": timed})
