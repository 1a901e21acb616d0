from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, Table, Text

from segue.db.tables import Json, metadata, policy

profiles = Table(
    "profiles",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    Column("method", Text, primary_key=True),
    # The space whose genre vectors it was fitted to. Its labels are kept here, as a space may vanish.
    Column("space", Text, nullable=False),
    Column("labels", Json, nullable=False),
    # Little-endian float32. Empty where the listener likes no song that has genres.
    Column("weights", LargeBinary),
    Column("fitness", Double, nullable=False),
    Column("generations", Integer, nullable=False),
    # The listener's and the songs' revisions when their data was read.
    Column("user_revision", BigInteger, nullable=False),
    Column("songs_revision", BigInteger, nullable=False),
    Column("built_at", Double, nullable=False),
    sqlite_with_rowid=False,
    info=policy(in_backup=False, personal=True),
)
