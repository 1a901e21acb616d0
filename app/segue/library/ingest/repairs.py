"""Overruling what Segue made of some names."""

from sqlalchemy import Connection, select, update

from segue.core.errors import Invalid
from segue.db.dialect import among
from segue.db.tables import Record, aliases, credits, listens, songs
from segue.db.upserts import upsert_row
from segue.library.ingest.naming import identify_again
from segue.library.listeners.matches import match_again
from segue.library.songs.artists import read_aliases
from segue.library.songs.credits import artist_id, credits_of, part_ids
from segue.library.songs.recordings import regroup


def merge_songs(db: Connection, song: Record, into: Record) -> None:
    if song.key == into.key:
        raise Invalid("into: A song cannot be merged into itself.")
    db.execute(update(songs).where(songs.c.key == song.key).values(merged_into=into.key))
    regroup(db, [song.key])


def split_song(db: Connection, song: Record) -> None:
    copies = songs.c.recording == song.recording
    db.execute(update(songs).where(copies, songs.c.merged_into == song.key).values(merged_into=None))
    db.execute(update(songs).where(songs.c.key == song.key).values(merged_into=None, split=True))
    regroup(db, [song.key])


def alias_artist(db: Connection, artist: int, into: str) -> None:
    """From now on the artist with this id, and every alias of theirs, is read as the name `into`."""
    if artist == artist_id(into):
        raise Invalid("into: These are one artist already.")
    before = read_aliases(db)
    for alias in (artist, *(alias for alias, name in before.items() if artist_id(name) == artist)):
        upsert_row(db, aliases, {"artist_id": alias, "name": into}, update=["name"])
    identify_again(db, db.scalars(select(credits.c.song_key).where(credits.c.artist_id == artist)).all())

    def names_them(credit: str) -> bool:
        found = credits_of({"artist": credit}, before)
        return artist in (*part_ids(found), *(artist_id(each.name) for each in found))

    spellings = db.scalars(select(listens.c.artist).distinct().where(listens.c.artist.is_not(None)))
    match_again(db, among(db, listens.c.artist, list(filter(names_them, spellings))), renamed=True)
