from sqlalchemy import BigInteger, Column, Index, LargeBinary, Table, Text

from segue.db.tables import Json, Key, flag, metadata, policy

# The audio files that scans have read. Copies of a file share a song.
files = Table(
    "files",
    metadata,
    Column("key", Key, primary_key=True),
    Column("path", LargeBinary, nullable=False),
    Column("volume", LargeBinary, nullable=False),
    # In bytes, less what has yet to be downloaded into it.
    Column("size", BigInteger, nullable=False),
    Column("stamp", Text, nullable=False),
    # `present`; `away`, when it is out of sight but may exist; or `gone`, kept to know it again elsewhere.
    Column("state", Text, nullable=False),
    # A digest of the audio alone.
    Column("fingerprint", Text, nullable=False),
    # A digest of the audio and of the tags that identify a recording.
    Column("identity", Text, nullable=False),
    Column("tags", Json, nullable=False),
    # A song's id, once it has been decided which.
    Column("song", Text),
    # The song has yet to learn of a change to this row.
    flag("unsaved"),
    Index("files_by_song", "song"),
    sqlite_autoincrement=True,
    info=policy(in_backup=True, personal=False),
)

# What a song last took from a file, so that a rescan passes on only what has changed since.
scanned_songs = Table(
    "scanned_songs",
    metadata,
    Column("song_key", BigInteger, primary_key=True, autoincrement=False),
    Column("tags", Json, nullable=False),
    Column("fingerprint", Text, nullable=False),
    # When its audio was last found to be new.
    Column("size", BigInteger, nullable=False),
    info=policy(in_backup=True, personal=False),
)
