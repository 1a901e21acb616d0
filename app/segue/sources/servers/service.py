"""Listeners' connections to music servers, and which songs those servers have."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    and_,
    bindparam,
    delete,
    exists,
    func,
    or_,
    select,
    update,
)

from segue.db.counting import count
from segue.db.dialect import among
from segue.db.driver import Prepared
from segue.db.tables import Record, songs
from segue.db.transactions import writing
from segue.library.listeners.service import ensure_users
from segue.recommend.lists.song_keys import SongKeys
from segue.sources.connections.service import Remote, find_connection, save_connection, start_job
from segue.sources.connections.tables import connections
from segue.sources.servers.jobs import SYNC
from segue.sources.servers.protocol import SERVERS, MusicServer
from segue.sources.servers.tables import links, server_artists
from segue.sources.servers.tracks import Track

MOST_KEPT = 32
_of_others: dict[tuple[Any, ...], SongKeys] = {}


def remote_for(server: type[MusicServer]) -> Remote:
    return Remote(server.kind, SYNC, first_pause_s=30, longest_pause_s=3600, facts=_facts, forget=_forget)


def connect(user: str, server: MusicServer) -> Record:
    """Check the login, keep it, and return the job of its first sync."""
    server.sign_in()
    with writing() as db:
        user_key = ensure_users(db, [user])[user]
        before = find_connection(db, user_key, server.kind)
        if before is None or before.url != server.url:
            # At another address the same ids may mean other songs, so none is used until it is listed again.
            db.execute(
                update(links)
                .where(links.c.user_key == user_key, links.c.kind == server.kind)
                .values(missed=1)
            )
        save_connection(db, user_key, server.kind, **vars(server))
        return start_job(db, user_key, server.kind, asked=True)


def of(table: Table, connection: Record) -> ColumnElement[bool]:
    """The rows that belong to a connection."""
    return and_(table.c.user_key == connection.user_key, table.c.kind == connection.kind)


def audio_of(kind: str) -> str:
    """It names no track, so that a song need not be analysed again when the server's ids change."""
    return f"{kind}:library"


def song_id_for(kind: str, track: Track) -> str:
    """Of the song that is made from a track."""
    return f"{kind}:{track.fingerprint}"


def has_server_audio() -> ColumnElement[bool]:
    return songs.c.audio.in_(map(audio_of, SERVERS))


def is_only_on_servers() -> ColumnElement[bool]:
    """The songs that a server brought, and that have no other audio."""
    return has_server_audio() & or_(*(songs.c.id.startswith(f"{kind}:") for kind in SERVERS))


def songs_on_servers(user_key: int) -> Select[int]:
    return select(links.c.song_key).where(links.c.user_key == user_key, links.c.missed == 0)


def song_keys_on_servers(db: Connection, user_key: int) -> SongKeys:
    return SongKeys.read(db, songs_on_servers(user_key))


def track_ids(db: Connection, user_key: int, kind: str, song_ids: Sequence[str]) -> dict[str, str]:
    """In order, those of these songs that are on a listener's server, each with its track's id."""
    # `+ 0` has the database go from the few songs to their links, and not read all of the listener's.
    theirs = (links.c.user_key + 0 == user_key) & (links.c.kind == kind)
    query = select(songs.c.id, links.c.remote_id, links.c.fingerprint).join(
        links, links.c.song_key == songs.c.key
    )
    rows = db.execute(query.where(among(db, songs.c.id, song_ids), theirs, links.c.missed == 0))
    # Of several copies, the one that the song was made from comes last, and so is taken.
    found = {
        song: track
        for song, track, _ in sorted(rows, key=lambda row: (row.id.endswith(row.fingerprint), row.remote_id))
    }
    return {song: found[song] for song in song_ids if song in found}


def songs_of_others(db: Connection, user_key: int) -> SongKeys:
    """The songs that only other listeners' servers have, as of the last sync or the last new song."""
    [(has_server, *as_of)] = _state_of_links(db, user_key=user_key)
    key = user_key if has_server else 0, *as_of
    if (found := _of_others.get(key)) is None:
        theirs = links.alias()
        mine = exists().where(links.c.song_key == songs.c.key, links.c.user_key == user_key)
        linked = select(theirs.c.song_key).where(theirs.c.user_key != user_key)
        query = select(songs.c.key).where(songs.c.key.in_(linked), is_only_on_servers(), ~mine)
        if len(_of_others) >= MOST_KEPT:
            _of_others.clear()
        found = _of_others[key] = SongKeys.read(db, query)
    return found


@Prepared
def _state_of_links(_db: Connection) -> Select[*tuple[Any, ...]]:
    is_server = or_(*(connections.c.kind == kind for kind in SERVERS))
    syncs = func.count(), func.sum(connections.c.user_key), func.max(connections.c.succeeded_at)
    has_server = exists().where(links.c.user_key == bindparam("user_key"))
    return select(has_server, select(func.max(songs.c.key)).scalar_subquery(), *syncs).where(is_server)


def links_in_reach() -> Select[*tuple[Any, ...]]:
    """Links, each with its connection. A server that is down is left alone, not waited for song by song."""
    same = (links.c.user_key == connections.c.user_key) & (links.c.kind == connections.c.kind)
    query = select(connections, links.c.remote_id).join(links, same)
    return query.where(~connections.c.down, links.c.missed == 0)


def copies_of(db: Connection, song_key: int) -> list[Record]:
    """Where a song can be fetched, with the servers that an admin chose first."""
    query = links_in_reach().where(links.c.song_key == song_key)
    return list(db.execute(query.order_by(connections.c.trusted.desc(), connections.c.user_key)))


def update_playlists(db: Connection, user_key: int) -> None:
    """Have the playlists on the listener's servers follow their mixes."""
    for kind in SERVERS:
        if find_connection(db, user_key, kind):
            start_job(db, user_key, kind)


def _facts(db: Connection, connection: Record) -> dict[str, Any]:
    return {"songs": count(db, songs_on_servers(connection.user_key).where(of(links, connection)))}


def _forget(db: Connection, connection: Record) -> None:
    """Its playlists are remembered, so that connecting again makes none twice."""
    for table in (links, server_artists):
        db.execute(delete(table).where(of(table, connection)))
