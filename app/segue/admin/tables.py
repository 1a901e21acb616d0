"""Every table. A row comes after the rows that it names, which is the order of a restore."""

from segue.db.holds import write_hold
from segue.db.tables import (
    aliases,
    closed_catalogue,
    counts,
    credits,
    listens,
    matches,
    plays,
    songs,
    spaces,
    state,
    users,
    vectors,
)
from segue.http.tables import keys, sessions
from segue.jobs.tables import jobs, workers
from segue.library.ingest.tables import file_names
from segue.recommend.mixes.tables import mix_draws, mixes
from segue.recommend.placements.tables import placements, shown_lists
from segue.recommend.profiles.tables import profiles
from segue.sources.connections.tables import connections
from segue.sources.fetching.tables import clips, fetch_turns
from segue.sources.scans.tables import files, scanned_songs
from segue.sources.scrobbles.tables import relay_queue
from segue.sources.servers.tables import links, playlists, server_artists

TABLES = [
    state,
    songs,
    credits,
    aliases,
    closed_catalogue,
    users,
    matches,
    # A space without vectors would be cleared away.
    vectors,
    spaces,
    plays,
    counts,
    listens,
    profiles,
    mixes,
    mix_draws,
    placements,
    shown_lists,
    keys,
    sessions,
    write_hold,
    jobs,
    workers,
    files,
    scanned_songs,
    file_names,
    clips,
    fetch_turns,
    connections,
    links,
    playlists,
    server_artists,
    relay_queue,
]
