"""Songs that have left the servers that had them."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, delete, exists, select, update

from segue.db.dialect import among
from segue.db.tables import Record, songs
from segue.library.songs.service import touch_songs
from segue.sources.servers.service import is_only_on_servers, of
from segue.sources.servers.tables import links

# Navidrome reports a search that failed as an empty page, so one listing proves nothing.
MISSES_UNTIL_GONE = 2


def note_unlisted(db: Connection, connection: Record, remote_ids: Collection[str]) -> int:
    """Count a miss for each, and say how many songs have now gone from the last server that had them."""
    unlisted = of(links, connection) & among(db, links.c.remote_id, remote_ids)
    db.execute(update(links).where(unlisted).values(missed=links.c.missed + 1))
    gone = delete(links).where(unlisted, links.c.missed >= MISSES_UNTIL_GONE).returning(links.c.song_key)
    return mark_missing(db, among(db, songs.c.key, db.scalars(gone).all()))


def mark_missing(db: Connection, which: ColumnElement[bool]) -> int:
    """Take those of these songs out of lists that came from a server, and that no server has any more."""
    unlinked = ~exists().where(links.c.song_key == songs.c.key)
    missing = db.scalars(
        select(songs.c.key).where(which, is_only_on_servers(), ~songs.c.missing, unlinked)
    ).all()
    touch_songs(db, missing, missing=True)
    return len(missing)
