"""Songs that have left the servers that had them."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, exists, select, update

from segue.db.dialect import among
from segue.db.tables import songs
from segue.library.songs.service import touch_songs
from segue.sources.servers.catalogue import AUDIO, OWN_ID
from segue.sources.servers.tables import links

# Navidrome reports a search that failed as an empty page, so one listing proves nothing.
MISSES_UNTIL_GONE = 2


def note_unlisted(db: Connection, user_key: int, remote_ids: Collection[str]) -> int:
    """Count a miss for each, and say how many songs have now gone from the last server that had them."""
    unlisted = (links.c.user_key == user_key) & among(db, links.c.remote_id, remote_ids)
    db.execute(update(links).where(unlisted).values(missed=links.c.missed + 1))
    gone = delete(links).where(unlisted, links.c.missed >= MISSES_UNTIL_GONE).returning(links.c.song_key)
    return mark_missing(db, db.scalars(gone).all())


def mark_missing(db: Connection, keys: Collection[int]) -> int:
    """Take those of these songs out of lists that came from a server, and that no server has any more."""
    orphans = select(songs.c.key).where(
        among(db, songs.c.key, keys),
        songs.c.id.startswith(OWN_ID),
        songs.c.audio == AUDIO,
        ~songs.c.missing,
        ~exists().where(links.c.song_key == songs.c.key),
    )
    missing = db.scalars(orphans).all()
    touch_songs(db, missing, missing=True)
    return len(missing)
