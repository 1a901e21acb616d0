"""After the restore of a backup from Segue 0.1, which holds servers' songs but no links and no playlists."""

from sqlalchemy import Connection, exists, insert, literal, select

from segue.db.tables import Record
from segue.recommend.mixes.tables import mixes
from segue.sources.servers.protocol import SERVERS
from segue.sources.servers.service import of
from segue.sources.servers.tables import playlists


def expect_earlier_servers(db: Connection) -> None:
    """Any mix may have had a playlist, which `playlists` then looks for by its name."""
    for kind in SERVERS:
        known = exists().where(playlists.c.user_key == mixes.c.user_key, playlists.c.kind == kind)
        unknown = select(mixes.c.user_key, literal(kind), mixes.c.id).where(~known)
        db.execute(insert(playlists).from_select(["user_key", "kind", "mix"], unknown))


def lost_its_links(db: Connection, connection: Record) -> bool:
    """True until the connection's playlists have been written."""
    return bool(db.scalar(select(exists().where(of(playlists, connection), playlists.c.remote_id.is_(None)))))
