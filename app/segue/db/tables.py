"""The tables that every feature stands on.

Times are Unix seconds. Integer keys are never reused, so a snapshot can name rows by them. There are no
foreign keys, which would halve the speed of bulk loads. Each table states its `policy`.
"""

from typing import Any

import orjson
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Computed,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Row,
    Table,
    Text,
    TypeDecorator,
    false,
    text,
)

from segue.core.song_fields import SONG_FIELDS, SongField

metadata = MetaData()

Record = Row[*tuple[Any, ...]]

# SQLite numbers rows by itself only where the type is spelled INTEGER.
Key = BigInteger().with_variant(Integer, "sqlite")


class Json(TypeDecorator[Any]):
    """JSON kept as text, which behaves alike on both databases and preserves the order of fields."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else orjson.loads(value)


def policy(*, in_backup: bool, personal: bool) -> dict[str, bool]:
    """A table's `info`. The rows of a personal table have a `user_key`, and are erased with that listener."""
    return {"in_backup": in_backup, "personal": personal}


def counter(name: str) -> Column[int]:
    return Column(name, BigInteger, nullable=False, server_default=text("0"))


def flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))


# One row, which tells a server in one read whether anything that it holds in memory is out of date.
state = Table(
    "state",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    counter("songs_revision"),
    Column("snapshot", Text),
    Column("snapshot_info", Json),
    counter("listeners_revision"),
    # The sum of both revisions when the last full rebuild began.
    counter("rebuilt_revision"),
    info=policy(in_backup=False, personal=False),
)


def _song_column(field: SongField) -> Column[Any]:
    if field.shape == "flag":
        return flag(field.name)
    types = {"names": Json, "weights": Json, "ids": Json, "count": Integer, "number": Double, "time": Double}
    return Column(field.name, types.get(field.shape, Text))


songs = Table(
    "songs",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    *map(_song_column, SONG_FIELDS),
    # What analysis heard of the audible fields.
    Column("heard", Json),
    # The start of its release day, where a caller or a table gave that day.
    Column("embargo", Double),
    # An `Identity`. It is made of digests, and outlasts the song's deletion.
    Column("identity", Json),
    # Songs that share it are copies of one recording.
    Column("recording", Text),
    # Repairs: the key of a song that it was declared a copy of, and whether its names are to be ignored.
    Column("merged_into", BigInteger),
    flag("split"),
    Column("album_id", BigInteger),
    # Its names and id, folded for searching.
    Column("search", Text),
    # `catalogue`; `history`, made from listens' names; `plays`, an id that was played or rated; or
    # `unlisted`, such an id that no list holds until the catalogue names it.
    Column("origin", Text, nullable=False, server_default="catalogue"),
    # Where the audio is, as `scheme:rest`.
    Column("audio", Text),
    # An upload takes the place of `audio` only once it has proved to be audio.
    Column("new_audio", Text),
    Column("analysis", Text, nullable=False, server_default="none"),
    Column("analysis_error", Text),
    # The model that `analysis` speaks of.
    Column("analysed_by", Text),
    # Its file has gone. Apart from `hidden`, so that a rescan never undoes a takedown.
    flag("missing"),
    # A replacing import left it out.
    flag("withdrawn"),
    flag("deleted"),
    flag("played"),
    Column("added_at", Double, nullable=False),
    counter("revision"),
    Index("songs_by_revision", "revision"),
    partial_index("songs_by_recording", "recording", where="recording IS NOT NULL"),
    partial_index("songs_by_album", "album_id", where="album_id IS NOT NULL"),
    partial_index("songs_by_mbid", "mbid", where="mbid IS NOT NULL"),
    sqlite_autoincrement=True,
    info=policy(in_backup=True, personal=False),
)

# A song's artists, whose ids are digests of their names. A row with no name only helps to find the song:
# it is for a part of a credit such as "Iron & Wine", or for a deleted song.
credits = Table(
    "credits",
    metadata,
    Column("song_key", BigInteger, primary_key=True),
    Column("artist_id", BigInteger, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("name", Text),
    # A digest of this artist and the song's title.
    Column("lookup", BigInteger),
    Index("credits_by_artist", "artist_id"),
    Index("credits_by_lookup", "lookup"),
    sqlite_with_rowid=False,
    info=policy(in_backup=True, personal=False),
)

# Names that stand for another artist.
aliases = Table(
    "aliases",
    metadata,
    Column("artist_id", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    info=policy(in_backup=True, personal=False),
)

# It has its one row once an import has replaced the whole catalogue.
closed_catalogue = Table(
    "closed_catalogue",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    info=policy(in_backup=True, personal=False),
)

# Vectors can be compared only within one space: a model's output, or a set that the user imported.
spaces = Table(
    "spaces",
    metadata,
    Column("name", Text, primary_key=True),
    Column("labels", Json),
    Column("dims", Integer),
    flag("imported"),
    Column("created_at", Double, nullable=False),
    info=policy(in_backup=True, personal=False),
)

# Both vectors are little-endian float32.
vectors = Table(
    "vectors",
    metadata,
    Column("space", Text, primary_key=True),
    Column("song_key", BigInteger, primary_key=True),
    Column("embedding", LargeBinary),
    Column("genres", LargeBinary),
    Index("vectors_by_song", "song_key"),
    info=policy(in_backup=True, personal=False),
)

users = Table(
    "users",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    # Rises with each change to the listener's plays or ratings.
    counter("revision"),
    counter("plays"),
    # What is kept out of all their lists.
    Column("rules", Json),
    Column("created_at", Double, nullable=False),
    sqlite_autoincrement=True,
    info=policy(in_backup=True, personal=False),
)

# All that serving needs of one listener and one song.
plays = Table(
    "plays",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    Column("song_key", BigInteger, primary_key=True),
    counter("imported"),
    counter("synced"),
    counter("listens"),
    # A player's own count and its scrobbles are the same plays, so they do not add up.
    Column(
        "plays",
        BigInteger,
        Computed("imported + CASE WHEN synced > listens THEN synced ELSE listens END", persisted=True),
        nullable=False,
    ),
    counter("skips"),
    # 0 where no time is known.
    counter("last_played"),
    # An explicit rating, or 0.
    Column("rating", Integer, nullable=False, server_default=text("0")),
    # The rating came from a player, so a later sync may change it.
    flag("rating_synced"),
    sqlite_with_rowid=False,
    info=policy(in_backup=True, personal=True),
)

# Imported counts from named sources. The rest of `plays.imported` came from the unnamed one.
counts = Table(
    "counts",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    Column("song_key", BigInteger, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("plays", BigInteger, nullable=False),
    sqlite_with_rowid=False,
    info=policy(in_backup=True, personal=True),
)

listens = Table(
    "listens",
    metadata,
    Column("key", Key, primary_key=True),
    Column("user_key", BigInteger, nullable=False),
    # Empty until a song matches the names.
    Column("song_key", BigInteger),
    Column("at", Double),
    Column("source", Text, nullable=False),
    Column("event_id", Text),
    # What the source said was played, a song id or names; it tells a repeat from a new listen.
    Column("subject", Text, nullable=False),
    Column("artist", Text),
    Column("title", Text),
    Column("album", Text),
    Column("mbid", Text),
    # Of its first and its last artist, to join to `credits`.
    Column("lookup", BigInteger),
    Column("other_lookup", BigInteger),
    # The list that led to it.
    Column("list_id", Text),
    Column("ms_played", BigInteger),
    Column("duration_s", Double),
    flag("skipped"),
    Index("listens_once", "user_key", "at", "source", "subject", unique=True),
    Index("listens_by_song", "user_key", "song_key"),
    partial_index("listens_by_event", "user_key", "event_id", where="event_id IS NOT NULL", unique=True),
    partial_index("listens_by_lookup", "lookup", where="lookup IS NOT NULL"),
    partial_index("listens_by_other_lookup", "other_lookup", where="other_lookup IS NOT NULL"),
    partial_index("listens_by_list", "list_id", where="list_id IS NOT NULL"),
    partial_index("listens_by_mbid", "mbid", where="mbid IS NOT NULL"),
    sqlite_autoincrement=True,
    info=policy(in_backup=True, personal=True),
)

# A listener's own word on which song some names mean. An empty album stands for any.
matches = Table(
    "matches",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    Column("artist", Text, primary_key=True),
    Column("title", Text, primary_key=True),
    Column("album", Text, primary_key=True),
    Column("song_key", BigInteger, nullable=False),
    info=policy(in_backup=True, personal=True),
)
