"""What connections add to the lists in `segue.server`."""

from segue.library.songs.audio import AudioSource
from segue.recommend.mixes.targets import PlaylistTarget
from segue.sources.connections.jobs import START_DUE_JOBS
from segue.sources.connections.service import REMOTES
from segue.sources.logins import routes
from segue.sources.scrobbles import routes as scrobbles
from segue.sources.scrobbles.jobs import LISTENBRAINZ, RELAY
from segue.sources.servers.jobs import ANALYSE_LIBRARY, ANALYSE_TRACK, SUBSONIC, SYNC
from segue.sources.servers.playing import stream_song
from segue.sources.servers.service import song_keys_on_server, update_playlists

ROUTERS = [scrobbles.router, routes.router]
JOBS = [SYNC, ANALYSE_LIBRARY, RELAY]
SCHEDULES = [START_DUE_JOBS]
AUDIO_SOURCES = [AudioSource("subsonic", ANALYSE_TRACK, stream_song)]
PLAYLIST_TARGETS = [PlaylistTarget(song_keys_on_server, update_playlists)]


def wire() -> None:
    REMOTES.update({remote.name: remote for remote in (SUBSONIC, LISTENBRAINZ)})
