"""Keeping a listener's mixes on their server as playlists, and never touching any other playlist."""

import hmac
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain

from sqlalchemy import delete, exists, select

from segue.core.errors import Invalid
from segue.core.secrets import encryption_secret
from segue.db.tables import Record
from segue.db.transactions import reading
from segue.db.upserts import upsert_row
from segue.jobs.running import Job
from segue.recommend.mixes.service import Mix
from segue.sources.servers.protocol import MusicServer, Playlist, Refused, server_of
from segue.sources.servers.service import of, track_ids
from segue.sources.servers.tables import links, playlists

SUFFIX = " (Segue)"
ANY_MARK = re.compile(r"\bsegue-[0-9a-f]{16}\b")
# Such an id never passes to another playlist. A number does, when the server starts afresh.
UNIQUE_ID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")


def publish(job: Job, connection: Record, user: str, mixes: Sequence[Mix]) -> int:
    """Bring the playlists in line with these mixes, and say how many there are."""
    server = server_of(connection)
    with reading() as db:
        made = {row.mix: row for row in db.execute(select(playlists).where(of(playlists, connection)))}
        tracks = {
            mix.id: list(track_ids(db, connection.user_key, connection.kind, mix.song_ids).values())
            for mix in mixes
        }
        some_gone = db.scalar(select(exists().where(of(links, connection), links.c.missed > 0)))
    wanted = [mix for mix in mixes if tracks[mix.id]]
    if connection.failures or some_gone:
        _drop_dead_tracks(server, made, tracks)
    there, names = server.playlists(), {mix.id: f"{mix.definition.name}{SUFFIX}" for mix in mixes}
    for mix in wanted:
        name, before = names[mix.id], made.pop(mix.id, None)
        mark = (before and before.mark) or _new_mark(user, mix.id)
        playlist = _find(server, there, mark, before)
        if playlist is None and before and before.remote_id is None:
            playlist = _find_inherited(server, there, name, tracks[mix.id])
        playlist = playlist or _create(server, mark, tracks[mix.id])
        there = [other for other in there if other.id != playlist.id]
        # A name that the listener gave it stays, until the mix itself is renamed.
        if playlist.name == mark or (before and before.name not in (name, None)):
            comment = f"Segue keeps this playlist up to date, and will undo changes to its songs. {mark}"
            server.name_playlist(playlist.id, name, comment)
        elif mark not in playlist.comment and (earlier_mark := ANY_MARK.search(playlist.comment)):
            mark = earlier_mark[0]
        left = {"remote_id": playlist.id, "name": name, "mark": mark, "tracks": tracks[mix.id]}
        with job.chunk() as db:
            key = {"user_key": connection.user_key, "kind": connection.kind, "mix": mix.id}
            upsert_row(db, playlists, key | left, update=left)
        if server.playlist_tracks(playlist.id) != tracks[mix.id]:
            server.fill_playlist(playlist.id, tracks[mix.id])
    for mix_id, before in made.items():
        found = _find(server, there, before.mark or _new_mark(user, mix_id), before)
        if found is None and before.remote_id is None and mix_id in names:
            found = _find_inherited(server, there, names[mix_id], ())
        if found:
            server.delete_playlist(found.id)
        with job.chunk() as db:
            db.execute(delete(playlists).where(of(playlists, connection), playlists.c.mix == mix_id))
    return len(wanted)


def _new_mark(user: str, mix: str) -> str:
    """Particular to this installation too, so that two of them can share a server."""
    return (
        "segue-" + hmac.digest(encryption_secret().encode(), f"{user}\n{mix}".encode(), "sha256").hex()[:16]
    )


def _drop_dead_tracks(
    server: MusicServer, made: Mapping[str, Record], tracks: Mapping[str, list[str]]
) -> None:
    """Some servers cannot list playlists while one holds a track that has gone, so ours are mended unseen."""
    for mix, playlist in made.items():
        if UNIQUE_ID.fullmatch(playlist.remote_id or ""):
            with suppress(Refused):
                server.fill_playlist(playlist.remote_id, tracks.get(mix, []))


def _find(
    server: MusicServer, there: Sequence[Playlist], mark: str, before: Record | None
) -> Playlist | None:
    """By its mark, which outlasts a change of ids, or else by its id, for servers that keep no comments."""
    marked = [playlist for playlist in there if playlist.name == mark or mark in playlist.comment]
    if before is None:
        return next(iter(marked), None)
    if marked:
        # A copy that the listener made may carry the mark too.
        return max(marked, key=lambda found: (found.id == before.remote_id, found.name == before.name))
    for playlist in there:
        if playlist.id == before.remote_id and (
            UNIQUE_ID.fullmatch(playlist.id)
            or playlist.name == before.name
            or _mostly_holds(server, playlist, before.tracks or ())
        ):
            return playlist
    return None


def _find_inherited(
    server: MusicServer, there: Sequence[Playlist], name: str, tracks: Sequence[str]
) -> Playlist | None:
    """One that was marked by the service whose backup this one restored. The listener may have renamed it."""
    marked = [playlist for playlist in there if ANY_MARK.search(playlist.comment)]
    named = (playlist for playlist in marked if playlist.name == name)
    renamed = (playlist for playlist in marked if not playlist.name.endswith(SUFFIX))
    return next(chain(named, (found for found in renamed if _mostly_holds(server, found, tracks))), None)


def _mostly_holds(server: MusicServer, playlist: Playlist, tracks: Sequence[str]) -> bool:
    held = set(server.playlist_tracks(playlist.id))
    return len(held.intersection(tracks)) > len(held.union(tracks)) / 2


def _create(server: MusicServer, mark: str, tracks: Sequence[str]) -> Playlist:
    """Named by its mark at first: older servers do not say what they made, and an answer can be lost."""
    server.create_playlist(mark, tracks)
    if (playlist := next((made for made in server.playlists() if made.name == mark), None)) is None:
        raise Invalid(f"{server.url} does not list the playlist that it made. May this login keep playlists?")
    return playlist
