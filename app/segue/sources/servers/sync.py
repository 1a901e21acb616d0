"""The job of a Subsonic connection: read the library when that is due, then write the playlists."""

import time
from typing import Any

from more_itertools import sliced
from sqlalchemy import select

from segue.db.tables import Record, users
from segue.db.transactions import reading
from segue.jobs.running import Job
from segue.recommend.mixes.filling import current_playlists
from segue.sources.connections.http import Away
from segue.sources.connections.service import get_connection, take_turn, update_connection
from segue.sources.servers.activity import new_activity, save_activity
from segue.sources.servers.audio import start_analysis
from segue.sources.servers.catalogue import EarlierLinks, link_tracks
from segue.sources.servers.departures import mark_missing, note_unlisted
from segue.sources.servers.settings import get_subsonic_settings
from segue.sources.servers.subsonic.client import Subsonic
from segue.sources.servers.subsonic.library import list_tracks
from segue.sources.servers.subsonic.playlists import publish
from segue.sources.servers.tables import links

TRACKS_AT_A_TIME = 500


def sync(job: Job) -> dict[str, Any]:
    connection, every_s = take_turn(job), get_subsonic_settings().subsonic_sync_s
    synced_at, result = connection.succeeded_at or 0, {}
    if job.params["asked"] or connection.error or synced_at + every_s <= time.time():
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
        if not get_connection(db, connection.user_key, "subsonic").error:
            update_connection(db, connection, failures=0, due_at=due_at)
    return result


def _read_library(job: Job, connection: Record) -> dict[str, Any]:
    """Every step can be repeated, so a sync that was cut short simply starts again."""
    server, user_key = Subsonic.of(connection), connection.user_key
    tracks = list_tracks(server, job.progress)
    with reading() as db:
        earlier = EarlierLinks(db.execute(select(links).where(links.c.user_key == user_key)).all(), tracks)
    if earlier.by_id and not tracks:
        raise Away(f"{server.url} lists no songs at all. Nothing was changed; check its library.")

    changed = [track for track in tracks if not earlier.is_current(track)]
    job.done, job.total, added = len(tracks) - len(changed), len(tracks), 0
    for batch in sliced(changed, TRACKS_AT_A_TIME):
        with job.chunk() as db:
            added += link_tracks(db, connection, batch, earlier)
            job.done += len(batch)

    with reading() as db:
        activity = new_activity(db, user_key, tracks)
    for songs in sliced(activity, TRACKS_AT_A_TIME):
        with job.chunk() as db:
            save_activity(db, user_key, songs)

    # An id that now stands for another song may have been the last link to its old one.
    replaced = [
        earlier.by_id[track.remote_id].song_key for track in changed if track.remote_id in earlier.by_id
    ]
    with job.chunk() as db:
        missing = note_unlisted(db, user_key, earlier.by_id.keys() - {track.remote_id for track in tracks})
        missing += mark_missing(db, replaced)
    return {
        "songs": len(tracks),
        "added": added,
        "missing": missing,
        "plays": sum(track.plays for track in tracks),
        "ratings": sum(track.rating > 0 for track in tracks),
    }
