"""Keeping a listener's mixes on their server as playlists, and never touching any other playlist.

Segue knows its own by a mark in their comment, which outlasts a change of ids, or, on servers that keep no
comments, by the id and the name that it gave them.
"""

import hmac
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from more_itertools import sliced
from sqlalchemy import Connection, delete, exists, func, select

from segue.core.errors import Invalid
from segue.core.secrets import encryption_secret
from segue.core.values import UUID
from segue.db.dialect import among, upsert_row
from segue.db.tables import Record, songs
from segue.db.transactions import reading
from segue.jobs.running import Job
from segue.recommend.mixes.service import Mix
from segue.sources.servers.subsonic.client import Refused, Subsonic, entries
from segue.sources.servers.subsonic.library import id_of
from segue.sources.servers.tables import links, playlists

# The ids go in the query, and proxies commonly stop at 8 kB.
IDS_A_CALL = 50

Playlist = Mapping[str, Any]


def publish(job: Job, connection: Record, user: str, mixes: Sequence[Mix]) -> int:
    """Bring the playlists in line with these mixes, and say how many there are."""
    server, user_key = Subsonic.of(connection), connection.user_key
    with reading() as db:
        some_gone = db.scalar(select(exists().where(links.c.user_key == user_key, links.c.missed > 0)))
        made = {row.mix: row for row in db.execute(select(playlists).where(playlists.c.user_key == user_key))}
        tracks = {mix.id: _remote_ids(db, user_key, mix.song_ids) for mix in mixes}
    wanted = [mix for mix in mixes if tracks[mix.id]]
    if connection.failures or some_gone:
        _drop_dead_tracks(server, made, tracks)
    there = _own_playlists(server)
    for mix in wanted:
        mark, name, before = _mark(user, mix.id), f"{mix.definition.name} (Segue)", made.pop(mix.id, None)
        playlist = _find(there, mark, before) or _create(server, mark, tracks[mix.id])
        remote_id = id_of(playlist)
        # A name that the listener gave it stays, until the mix itself is renamed.
        if playlist.get("name") == mark or (before and before.name != name):
            comment = f"Segue keeps this playlist up to date, and will undo changes to its songs. {mark}"
            server.write("updatePlaylist", playlistId=remote_id, name=name, comment=comment)
        with job.chunk() as db:
            row = {"user_key": user_key, "mix": mix.id, "remote_id": remote_id, "name": name}
            upsert_row(db, playlists, row, update=("remote_id", "name"))
        _fill(server, playlist, tracks[mix.id])
    for unwanted in made.values():
        if found := _find(there, _mark(user, unwanted.mix), unwanted):
            server.write("deletePlaylist", id=id_of(found))
        with job.chunk() as db:
            db.execute(
                delete(playlists).where(playlists.c.user_key == user_key, playlists.c.mix == unwanted.mix)
            )
    return len(wanted)


def _remote_ids(db: Connection, user_key: int, song_ids: Sequence[str]) -> list[str]:
    query = select(songs.c.id, func.min(links.c.remote_id)).join(links, links.c.song_key == songs.c.key)
    query = query.where(among(db, songs.c.id, song_ids), links.c.user_key == user_key, links.c.missed == 0)
    found = dict(db.execute(query.group_by(songs.c.id)).all())
    return [found[song] for song in song_ids if song in found]


def _mark(user: str, mix: str) -> str:
    """Particular to this installation too, so that two of them can share a server."""
    return (
        "segue-" + hmac.digest(encryption_secret().encode(), f"{user}\n{mix}".encode(), "sha256").hex()[:16]
    )


def _own_playlists(server: Subsonic) -> list[dict[str, Any]]:
    """The listing also holds other people's public playlists, which an admin's login could change."""
    listed = entries(server.read("getPlaylists"), "playlists", "playlist")
    me = server.username and server.username.casefold()
    return [found for found in listed if not me or str(found.get("owner") or me).casefold() == me]


def _drop_dead_tracks(server: Subsonic, made: Mapping[str, Record], tracks: Mapping[str, list[str]]) -> None:
    """Supysonic cannot list playlists while one holds a track that has gone, so ours are rewritten unseen.
    That is safe only because its ids are UUIDs, which never pass to another playlist."""
    for mix, playlist in made.items():
        if UUID.fullmatch(playlist.remote_id):
            with suppress(Refused):
                first = tracks.get(mix, [])[:IDS_A_CALL]
                server.write("createPlaylist", playlistId=playlist.remote_id, songId=first)


def _find(there: Sequence[Playlist], mark: str, before: Record | None) -> Playlist | None:
    def is_as_left(playlist: Playlist) -> tuple[bool, bool]:
        if before is None:
            return False, False
        return id_of(playlist) == before.remote_id, playlist.get("name") == before.name

    ours = [
        playlist
        for playlist in there
        if playlist.get("name") == mark or mark in str(playlist.get("comment")) or all(is_as_left(playlist))
    ]
    # A copy that the listener made may carry the mark too.
    return max(ours, key=is_as_left, default=None)


def _create(server: Subsonic, mark: str, tracks: Sequence[str]) -> Playlist:
    """Named by its mark at first: older servers do not say what they made, and an answer can be lost."""
    # Supysonic cannot rename a playlist that has never had a song.
    server.write("createPlaylist", name=mark, songId=tracks[:IDS_A_CALL])
    if (playlist := _find(_own_playlists(server), mark, None)) is None:
        raise Invalid(f"{server.url} does not list the playlist that it made. May this login keep playlists?")
    return playlist


def _fill(server: Subsonic, playlist: Playlist, tracks: Sequence[str]) -> None:
    remote_id = id_of(playlist)
    present = entries(server.read("getPlaylist", id=remote_id), "playlist", "entry")
    if [id_of(entry) for entry in present] == tracks:
        return
    server.write("createPlaylist", playlistId=remote_id, songId=tracks[:IDS_A_CALL])
    for more in sliced(tracks[IDS_A_CALL:], IDS_A_CALL):
        server.write("updatePlaylist", playlistId=remote_id, songIdToAdd=more)
