"""All that is stored of one listener's listening."""

from sqlalchemy import Connection, func, select

from app.db.tables import Record, listens, plays, songs
from app.listeners.schemas import (
    ListenerExport,
)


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
