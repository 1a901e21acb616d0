"""The job of a connection to a music server: read the library when that is due, then write the playlists."""

import time
from collections.abc import Sequence
from typing import Any

from more_itertools import sliced
from sqlalchemy import Connection, delete, select

from segue.core.clock import has_passed
from segue.db.dialect import among
from segue.db.tables import Record, songs, users
from segue.db.transactions import reading
from segue.db.upserts import upsert
from segue.jobs.running import Job
from segue.recommend.mixes.filling import current_playlists
from segue.sources.connections.http import Away
from segue.sources.connections.service import get_connection, take_turn, update_connection
from segue.sources.servers.activity import new_activity, save_activity
from segue.sources.servers.audio import start_analysis
from segue.sources.servers.catalogue import link_tracks
from segue.sources.servers.departures import mark_missing, note_unlisted
from segue.sources.servers.earlier import EarlierLinks
from segue.sources.servers.playlists import publish
from segue.sources.servers.protocol import server_of
from segue.sources.servers.restored import forget_namesakes_activity, lost_its_links
from segue.sources.servers.service import audio_of, of
from segue.sources.servers.settings import get_server_settings
from segue.sources.servers.tables import server_artists
from segue.sources.servers.tracks import Track, collect

TRACKS_AT_A_TIME = 500


def sync(job: Job) -> dict[str, Any]:
    connection, every_s = take_turn(job), get_server_settings().sync_s
    synced_at, result = connection.succeeded_at or 0, {}
    if job.params["asked"] or connection.error or has_passed(every_s, since=synced_at):
        result = _read_library(job, connection)
        synced_at = time.time()
        with job.chunk() as db:
            update_connection(db, connection, error=None, down=False, succeeded_at=synced_at)
            start_analysis(db, connection.user_key, retry_all=job.params["asked"])
    with reading() as db:
        user = db.execute(select(users.c.id).where(users.c.key == connection.user_key)).scalar_one()
    mixes = current_playlists(user)
    result["playlists"] = publish(job, connection, user, mixes)
    with job.chunk() as db:
        due_at = min([synced_at + every_s, *(mix.check_at for mix in mixes)])
        # An analysis may have found the server down meanwhile, and set an earlier try.
        if not get_connection(db, connection.user_key, connection.kind).error:
            update_connection(db, connection, failures=0, due_at=due_at)
    return result


def _read_library(job: Job, connection: Record) -> dict[str, Any]:
    """Every step can be repeated, so a sync that was cut short simply starts again."""
    tracks = collect(connection.url, server_of(connection).tracks(), job.progress)
    with reading() as db:
        earlier = EarlierLinks(db, connection, tracks)
        restored = lost_its_links(db, connection)
    if (earlier.by_id or restored) and not tracks:
        raise Away(f"{connection.url} lists no songs at all. Nothing was changed; check its library.")

    changed = earlier.to_link
    job.done, job.total, added = len(tracks) - len(changed), len(tracks), 0
    for batch in sliced(changed, TRACKS_AT_A_TIME):
        with job.chunk() as db:
            added += link_tracks(db, connection, batch, earlier)
            job.done += len(batch)

    if restored:
        with job.chunk() as db:
            forget_namesakes_activity(db, connection, tracks)
    with reading() as db:
        activity = new_activity(db, connection, tracks)
    for some in sliced(activity, TRACKS_AT_A_TIME):
        with job.chunk() as db:
            save_activity(db, connection, some)

    # An id that now stands for another song may have been the last link to its old one.
    replaced = [
        earlier.by_id[track.remote_id].song_key for track in changed if track.remote_id in earlier.by_id
    ]
    with job.chunk() as db:
        missing = note_unlisted(db, connection, earlier.by_id.keys() - {track.remote_id for track in tracks})
        doubted = songs.c.audio == audio_of(connection.kind) if restored else among(db, songs.c.key, replaced)
        missing += mark_missing(db, doubted)
        _save_artists(db, connection, tracks)
    return {
        "songs": len(tracks),
        "added": added,
        "missing": missing,
        "plays": sum(track.plays for track in tracks),
        "ratings": sum(track.rating > 0 for track in tracks),
    }


def _save_artists(db: Connection, connection: Record, tracks: Sequence[Track]) -> None:
    listed = dict(artist for track in tracks for artist in track.artists)
    stored = select(server_artists.c.remote_id, server_artists.c.name).where(of(server_artists, connection))
    if listed != dict(db.execute(stored).all()):
        db.execute(delete(server_artists).where(of(server_artists, connection)))
        owner = {"user_key": [connection.user_key] * len(listed), "kind": [connection.kind] * len(listed)}
        upsert(db, server_artists, owner | {"remote_id": list(listed), "name": list(listed.values())})
