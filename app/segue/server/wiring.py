"""Every kind of job and every schedule, and what the lower layers need of the higher ones."""

from segue.admin.backups.jobs import EXPORT, RESTORE
from segue.admin.listeners.jobs import CLEAN_UP
from segue.jobs.cleanup import FORGET_OLD_JOBS, REMOVE_STRAY_UPLOADS, SWEEP_SCRATCH
from segue.jobs.kinds import KINDS
from segue.library.analysis.following import FOLLOW_MODEL
from segue.library.analysis.jobs import ANALYSE, CLASSIFY
from segue.library.ingest.jobs import ADD_AUDIO
from segue.library.listeners.jobs import FINISH_PLAYS, REFRESH_PLAYED
from segue.library.songs.audio import AUDIO_SOURCES
from segue.recommend.lists import hooks
from segue.recommend.lists.jobs import SNAPSHOT
from segue.recommend.mixes import hooks as mix_hooks
from segue.recommend.mixes.targets import PLAYLIST_TARGETS
from segue.recommend.placements import hooks as placements
from segue.recommend.placements.recording import FORGET_OLD_LISTS
from segue.recommend.profiles.jobs import FIT_CHUNK, FIT_GPU_CHUNK, FIT_ONE, REBUILD_PROFILES
from segue.recommend.rebuilds.jobs import REBUILD, REBUILD_WHEN_SETTLED, rebuild_unless_under_way
from segue.sources.fetching.jobs import CLIP_SOURCES, FETCH, FETCH_FOR_NEW_SONGS
from segue.sources.imports.jobs import IMPORT_HISTORY, IMPORT_PLAYS, IMPORT_SONGS, SONGS_OF_OTHER_SOURCES
from segue.sources.logins import wiring as logins
from segue.sources.scans.jobs import SCAN, SCAN_WHEN_DUE
from segue.sources.scans.tables import scanned_songs
from segue.sources.servers.tables import links

REMOTE_AUDIO = [*CLIP_SOURCES, *logins.AUDIO_SOURCES]
JOBS = [
    ANALYSE,
    ADD_AUDIO,
    CLASSIFY,
    *(source.analysis for source in REMOTE_AUDIO),
    REFRESH_PLAYED,
    FINISH_PLAYS,
    REBUILD,
    SNAPSHOT,
    REBUILD_PROFILES,
    FIT_ONE,
    FIT_CHUNK,
    FIT_GPU_CHUNK,
    IMPORT_SONGS,
    IMPORT_PLAYS,
    IMPORT_HISTORY,
    SCAN,
    FETCH,
    *logins.JOBS,
    EXPORT,
    RESTORE,
    CLEAN_UP,
]
SCHEDULES = [
    REBUILD_WHEN_SETTLED,
    FOLLOW_MODEL,
    SCAN_WHEN_DUE,
    FETCH_FOR_NEW_SONGS,
    *logins.SCHEDULES,
    FORGET_OLD_JOBS,
    FORGET_OLD_LISTS,
    REMOVE_STRAY_UPLOADS,
    SWEEP_SCRATCH,
]


def wire() -> None:
    """Each API and worker process calls this once, before it does anything else."""
    KINDS.update({kind.name: kind for kind in JOBS})
    AUDIO_SOURCES.update({source.scheme: source for source in REMOTE_AUDIO})
    PLAYLIST_TARGETS[:] = logins.PLAYLIST_TARGETS
    hooks.on_lost_snapshot = rebuild_unless_under_way
    SONGS_OF_OTHER_SOURCES[:] = [scanned_songs.c.song_key, links.c.song_key]
    hooks.serve_placement = placements.serve_placement
    mix_hooks.place_list = placements.place_list
    logins.wire()
