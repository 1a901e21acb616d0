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

songs = Table(
    "songs",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("artist", Text),
    Column("title", Text),
    Column("album", Text),
    Column("tags", Json),
    Column("released", Text),
    Column("mbid", Text),
    Column("provider_ids", Json),
    Column("duration_s", Double),
    # A digest of artist and title, normalised: songs that share it are copies of one recording.
    Column("recording", Text),
    # Artist, title, album and id, folded for searching.
    Column("search", Text),
    Column("audio_url", Text),
    # Where the audio is, as `scheme:rest`.
    Column("audio", Text),
    # An upload takes the place of `audio` only once it has proved to be audio.
    Column("new_audio", Text),
    Column("analysis", Text, nullable=False, server_default="none"),
    Column("analysis_error", Text),
    # The model that `analysis` speaks of.
    Column("analysed_by", Text),
    flag("hidden"),
    # Its file has gone. Apart from `hidden`, so that a rescan never undoes a takedown.
    flag("missing"),
    flag("deleted"),
    flag("played"),
    Column("added_at", Double, nullable=False),
    counter("revision"),
    Index("songs_by_revision", "revision"),
    partial_index("songs_by_recording", "recording", where="recording IS NOT NULL"),
    partial_index("songs_by_mbid", "mbid", where="mbid IS NOT NULL"),
    sqlite_autoincrement=True,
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
    Column("recording", Text),
    Column("ms_played", BigInteger),
    Column("duration_s", Double),
    flag("skipped"),
    Index("listens_once", "user_key", "at", "source", "subject", unique=True),
    Index("listens_by_song", "user_key", "song_key"),
    partial_index("listens_by_event", "user_key", "event_id", where="event_id IS NOT NULL", unique=True),
    partial_index("unmatched_by_recording", "recording", where="song_key IS NULL"),
    partial_index("unmatched_by_mbid", "mbid", where="song_key IS NULL"),
    sqlite_autoincrement=True,
    info=policy(in_backup=True, personal=True),
)
