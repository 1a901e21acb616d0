"""What the rest of Segue needs to know of a listener's server."""

from typing import Any

from sqlalchemy import Connection, Select, delete, select, update

from segue.db.counting import count
from segue.db.tables import Record
from segue.sources.connections.service import find_connection, start_job
from segue.sources.connections.tables import connections
from segue.sources.servers.tables import links


def songs_on_server(user_key: int) -> Select[int]:
    return select(links.c.song_key).where(links.c.user_key == user_key, links.c.missed == 0)


def song_keys_on_server(db: Connection, user_key: int) -> list[int]:
    return list(db.scalars(songs_on_server(user_key)))


def links_in_reach() -> Select[*tuple[Any, ...]]:
    """Links, each with its connection. A server that is down is left alone, not waited for song by song."""
    query = select(connections, links.c.remote_id).join(links, links.c.user_key == connections.c.user_key)
    return query.where(connections.c.kind == "subsonic", ~connections.c.down, links.c.missed == 0)


def copies_of(db: Connection, song_key: int) -> list[Record]:
    """Where a song can be fetched, with the servers that an admin chose first."""
    query = links_in_reach().where(links.c.song_key == song_key)
    return list(db.execute(query.order_by(connections.c.trusted.desc(), connections.c.user_key)))


def count_tracks(db: Connection, user_key: int) -> int:
    return count(db, songs_on_server(user_key))


def update_playlists(db: Connection, user_key: int) -> None:
    """Have the listener's playlists follow their mixes, if they have a server."""
    if find_connection(db, user_key, "subsonic"):
        start_job(db, user_key, "subsonic")


def doubt_links(db: Connection, user_key: int) -> None:
    """At another address the same ids may mean other songs, so none is used until it is listed again."""
    db.execute(update(links).where(links.c.user_key == user_key).values(missed=1))


def forget_links(db: Connection, user_key: int) -> None:
    db.execute(delete(links).where(links.c.user_key == user_key))
