"""Every router. Routes are tried in turn, so the busiest go first."""

from segue.admin.backups import routes as backups
from segue.admin.jobs import routes as jobs
from segue.admin.keys import routes as keys
from segue.admin.listeners import routes as personal_data
from segue.admin.operations import routes as operations
from segue.library.analysis import routes as audio
from segue.library.ingest import audio_routes as added_audio
from segue.library.ingest import routes as songs
from segue.library.listeners import routes as listeners
from segue.recommend.artists import routes as artists
from segue.recommend.lists import classify
from segue.recommend.lists import routes as lists
from segue.recommend.mixes import routes as mixes
from segue.recommend.placements import routes as placements
from segue.recommend.profiles import routes as profiles
from segue.recommend.rebuilds import routes as rebuilds
from segue.recommend.rules import routes as rules
from segue.server.console import routes as console
from segue.sources.fetching import routes as fetching
from segue.sources.imports import routes as imports
from segue.sources.logins import wiring as logins
from segue.sources.playback import routes as playback
from segue.sources.scans import routes as scans

ROUTERS = [
    lists.router,
    listeners.router,
    songs.router,
    audio.router,
    playback.router,
    added_audio.router,
    classify.router,
    placements.router,
    mixes.router,
    artists.router,
    rules.router,
    profiles.router,
    *logins.ROUTERS,
    imports.router,
    scans.router,
    fetching.router,
    rebuilds.router,
    jobs.router,
    keys.router,
    personal_data.router,
    backups.router,
    operations.router,
    console.router,
]
