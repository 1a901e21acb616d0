"""Every table. A row comes after the rows that it names, which is the order of a restore."""

from segue.db.tables import counts, listens, plays, songs, spaces, state, users, vectors
from segue.http.tables import keys
from segue.jobs.tables import jobs, workers
from segue.recommend.mixes.tables import mixes
from segue.recommend.profiles.tables import profiles
from segue.sources.connections.tables import connections
from segue.sources.fetching.tables import clips, fetch_turns
from segue.sources.scans.tables import files, scanned_songs
from segue.sources.scrobbles.tables import relay_queue
from segue.sources.servers.tables import links, playlists

TABLES = [
    state,
    songs,
    users,
    # A space without vectors would be cleared away.
    vectors,
    spaces,
    plays,
    counts,
    listens,
    profiles,
    mixes,
    keys,
    jobs,
    workers,
    files,
    scanned_songs,
    clips,
    fetch_turns,
    connections,
    links,
    playlists,
    relay_queue,
]
