"""Working out identities for the songs and listens of schema 0002, after a migration or a restore."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial

from more_itertools import sliced
from sqlalchemy import Connection, exists, func, select, update

from segue.db.dialect import among, rows_of
from segue.db.tables import listens, songs, vectors
from segue.library.ingest.naming import identify_again, start_of_day
from segue.library.listeners.matches import match_again
from segue.library.songs.service import own_recording

SONGS_AT_A_TIME = 1000
LISTENS_AT_A_TIME = 5000


def catch_up_steps(db: Connection) -> list[Callable[[Connection], None]]:
    """Steps to run in order, in one transaction or in one each. Asking again gives those that are left."""
    # That schema had a longer digest, of the names alone.
    outdated = func.length(func.coalesce(songs.c.recording, "")) != len(own_recording("any"))
    song_keys = db.scalars(select(songs.c.key).where(outdated).order_by(songs.c.key)).all()
    unread = select(listens.c.key).where(listens.c.title.is_not(None), listens.c.lookup.is_(None))
    listen_keys = db.scalars(unread.order_by(listens.c.subject, listens.c.key)).all()
    return [
        *(partial(_identify_songs, keys) for keys in sliced(song_keys, SONGS_AT_A_TIME)),
        *(partial(_match_listens, keys) for keys in sliced(listen_keys, LISTENS_AT_A_TIME)),
    ]


def _identify_songs(keys: Sequence[int], db: Connection) -> None:
    these = among(db, songs.c.key, keys)
    ids = dict(db.execute(select(songs.c.key, songs.c.id).where(these)).all())
    own = rows_of(db, songs, {"key": list(ids), "recording": list(map(own_recording, ids.values()))})
    db.execute(update(songs).where(songs.c.key == own.c.key).values(recording=own.c.recording))

    described = songs.c[
        "artist", "title", "album", "tags", "released", "mbid", "provider_ids", "duration_s", "audio"
    ]
    bare = (*(column.is_(None) for column in described), ~exists().where(vectors.c.song_key == songs.c.key))
    db.execute(update(songs).where(these, *bare).values(origin="plays"))
    # Audio of its own, unlike a provider's clip, shows that a file or a server has named the song since.
    audio = func.coalesce(songs.c.audio, "")
    from_library = audio.startswith("file:") | audio.startswith("subsonic:")
    only_heard = songs.c.id.startswith("heard-"), ~from_library, ~audio.startswith("upload:")
    db.execute(update(songs).where(these, *only_heard).values(origin="history"))
    coming = these, songs.c.released > str(datetime.now(UTC).date()), ~from_library
    for key, day in db.execute(select(songs.c.key, songs.c.released).where(*coming)).all():
        db.execute(update(songs).where(songs.c.key == key).values(embargo=start_of_day(day)))
    identify_again(db, keys, listens=False)


def _match_listens(keys: Sequence[int], db: Connection) -> None:
    match_again(db, among(db, listens.c.key, keys), renamed=True)
