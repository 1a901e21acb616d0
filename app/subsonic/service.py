"""What the rest of Segue needs to know of a listener's server."""

from sqlalchemy import Connection, Select, delete, func, select, update

from app.connections.service import find_connection, start_job
from app.subsonic.tables import links


def songs_on_server(user_key: int) -> Select[int]:
    return select(links.c.song_key).where(links.c.user_key == user_key, links.c.missed == 0)


def count_tracks(db: Connection, user_key: int) -> int:
    return db.scalar(select(func.count()).select_from(songs_on_server(user_key).subquery())) or 0


def update_playlists(db: Connection, user_key: int) -> None:
    """Have the listener's playlists follow their mixes, if they have a server."""
    if find_connection(db, user_key, "subsonic"):
        start_job(db, user_key, "subsonic")


def doubt_links(db: Connection, user_key: int) -> None:
    """At another address the same ids may mean other songs, so none is used until it is listed again."""
    db.execute(update(links).where(links.c.user_key == user_key).values(missed=1))


def forget_links(db: Connection, user_key: int) -> None:
    db.execute(delete(links).where(links.c.user_key == user_key))
