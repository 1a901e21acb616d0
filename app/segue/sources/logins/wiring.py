"""What connections add to the lists in `segue.server`."""

from segue.library.songs.audio import AudioSource
from segue.recommend.mixes.targets import PlaylistTarget
from segue.sources.connections.jobs import START_DUE_JOBS
from segue.sources.connections.service import REMOTES
from segue.sources.logins import routes
from segue.sources.playlist_files import routes as playlist_files
from segue.sources.playlist_files.jobs import FOLDER, FOLDER_TARGET, WRITE_PLAYLISTS
from segue.sources.scrobbles import feedback, relay_routes
from segue.sources.scrobbles import routes as scrobbles
from segue.sources.scrobbles.jobs import LISTENBRAINZ, RELAY
from segue.sources.servers import instant_mix
from segue.sources.servers import service as servers
from segue.sources.servers.jellyfin import routes as jellyfin
from segue.sources.servers.jellyfin.client import Jellyfin
from segue.sources.servers.jobs import ANALYSE_LIBRARY, ANALYSE_TRACK, SYNC
from segue.sources.servers.playing import stream_song
from segue.sources.servers.protocol import SERVERS, MusicServer
from segue.sources.servers.subsonic import routes as subsonic
from segue.sources.servers.subsonic.client import Subsonic

MUSIC_SERVERS: list[type[MusicServer]] = [Subsonic, Jellyfin]

ROUTERS = [
    scrobbles.router,
    instant_mix.router,
    feedback.router,
    routes.router,
    subsonic.router,
    jellyfin.router,
    playlist_files.router,
    relay_routes.router,
]
JOBS = [SYNC, ANALYSE_LIBRARY, WRITE_PLAYLISTS, RELAY]
SCHEDULES = [START_DUE_JOBS]
AUDIO_SOURCES = [AudioSource(server.kind, ANALYSE_TRACK, stream_song) for server in MUSIC_SERVERS]
PLAYLIST_TARGETS = [
    PlaylistTarget(servers.song_keys_on_servers, servers.update_playlists, servers.songs_of_others),
    FOLDER_TARGET,
]


def wire() -> None:
    SERVERS.update({server.kind: server for server in MUSIC_SERVERS})
    REMOTES.update(
        {remote.name: remote for remote in (*map(servers.remote_for, MUSIC_SERVERS), FOLDER, LISTENBRAINZ)}
    )
