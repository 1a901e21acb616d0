"""After the restore of a backup from Segue 0.1, which holds servers' songs but no links and no playlists."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, exists, insert, literal, select, update

from segue.db.dialect import among
from segue.db.tables import Record, plays
from segue.library.listeners.totals import recount
from segue.library.songs.matching import recording_key
from segue.recommend.mixes.tables import mixes
from segue.sources.servers.protocol import SERVERS
from segue.sources.servers.service import of
from segue.sources.servers.tables import links, playlists
from segue.sources.servers.tracks import Track


def expect_earlier_servers(db: Connection) -> None:
    """Any mix may have had a playlist, which `playlists` then looks for by its name."""
    for kind in SERVERS:
        known = exists().where(playlists.c.user_key == mixes.c.user_key, playlists.c.kind == kind)
        unknown = select(mixes.c.user_key, literal(kind), mixes.c.id).where(~known)
        db.execute(insert(playlists).from_select(["user_key", "kind", "mix"], unknown))


def lost_its_links(db: Connection, connection: Record) -> bool:
    """True until the connection's playlists have been written."""
    return bool(db.scalar(select(exists().where(of(playlists, connection), playlists.c.remote_id.is_(None)))))


def forget_namesakes_activity(db: Connection, connection: Record, tracks: Sequence[Track]) -> None:
    """That version added up the counts of tracks with the same names. Each is about to bring its own."""
    song_of = dict(db.execute(select(links.c.remote_id, links.c.song_key).where(of(links, connection))).all())
    namesakes = defaultdict(set)
    for track in tracks:
        namesakes[recording_key(track.tags.get("artist"), track.tags.get("title"))].add(
            song_of[track.remote_id]
        )
    keys = {key for names, some in namesakes.items() if names and len(some) > 1 for key in some}
    rows = update(plays).where(plays.c.user_key == connection.user_key, among(db, plays.c.song_key, keys))
    db.execute(rows.values(synced=0))
    db.execute(rows.where(plays.c.rating_synced).values(rating=0, rating_synced=False))
    recount(db, {(connection.user_key, key) for key in keys})
