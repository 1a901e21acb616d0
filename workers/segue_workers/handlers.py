"""The function that runs each kind of job. It takes a `Job` and returns the job's result."""

from collections.abc import Callable
from typing import Any

from segue.admin.backups import jobs as backups
from segue.admin.listeners import jobs as erasures
from segue.jobs.kinds import Kind
from segue.library.analysis import jobs as analysis
from segue.library.ingest import jobs as ingest
from segue.library.listeners import jobs as listeners
from segue.recommend.lists import jobs as lists
from segue.recommend.profiles import jobs as profiles
from segue.recommend.rebuilds import jobs as rebuilds
from segue.sources.fetching import jobs as fetching
from segue.sources.imports import jobs as imports
from segue.sources.playlist_files import jobs as playlist_files
from segue.sources.scans import jobs as scans
from segue.sources.scrobbles import jobs as scrobbles
from segue.sources.servers import jobs as servers


def handler_of(kind: Kind) -> Callable[..., Any]:
    """Imported on first use, so that a process holds only the libraries of the jobs that it has run."""
    handler: Callable[..., Any]
    match kind:
        case analysis.ANALYSE:
            from segue.library.ingest.uploads import analyse_and_name as handler
        case ingest.ADD_AUDIO:
            from segue.library.ingest.adding import add_audio as handler
        case analysis.CLASSIFY:
            from segue.library.analysis.handlers import classify as handler
        case listeners.REFRESH_PLAYED:
            from segue.library.listeners.played import refresh_played as handler
        case listeners.FINISH_PLAYS:
            from segue.library.listeners.played import finish_plays as handler
        case rebuilds.REBUILD:
            from segue.recommend.rebuilds.handler import rebuild as handler
        case lists.SNAPSHOT:
            from segue.recommend.lists.rebuilding import rebuild_snapshot as handler
        case profiles.REBUILD_PROFILES:
            from segue.recommend.profiles.handlers import rebuild_profiles as handler
        case profiles.FIT_ONE | profiles.FIT_CHUNK | profiles.FIT_GPU_CHUNK:
            from segue.recommend.profiles.handlers import fit_listeners as handler
        case imports.IMPORT_SONGS:
            from segue.sources.imports.songs import import_songs as handler
        case imports.IMPORT_PLAYS:
            from segue.sources.imports.plays import import_plays as handler
        case imports.IMPORT_HISTORY:
            from segue.admin.listeners.importing import import_any_history as handler
        case scans.SCAN:
            from segue.sources.scans.handler import scan as handler
        case fetching.FETCH:
            from segue.sources.fetching.lookup import fetch_from_providers as handler
        case fetching.ANALYSE_URL | fetching.ANALYSE_7DIGITAL | fetching.ANALYSE_DEEZER:
            from segue.sources.fetching.clips import analyse_clips as handler
        case servers.SYNC:
            from segue.sources.servers.sync import sync as handler
        case servers.ANALYSE_LIBRARY:
            from segue.sources.servers.audio import analyse_library as handler
        case servers.ANALYSE_TRACK:
            from segue.sources.servers.audio import analyse_track as handler
        case playlist_files.WRITE_PLAYLISTS:
            from segue.sources.playlist_files.writing import write_mixes as handler
        case scrobbles.RELAY:
            from segue.sources.scrobbles.relay import relay as handler
        case backups.EXPORT:
            from segue.admin.backups.writing import export as handler
        case backups.RESTORE:
            from segue.admin.backups.restoring import restore as handler
        case erasures.CLEAN_UP:
            from segue.admin.listeners.cleaning import clean_up as handler
        case _:
            raise LookupError(f"Jobs of the kind {kind.name} have no handler")
    return handler
