from sqlalchemy import BigInteger, Column, Double, Table, Text

from segue.db.tables import Key, metadata, policy

keys = Table(
    "keys",
    metadata,
    Column("id", Key, primary_key=True),
    # Keys are long and random, so one round of SHA-256 is as safe as a slow hash.
    Column("digest", Text, nullable=False, unique=True),
    Column("scope", Text, nullable=False),
    Column("user_key", BigInteger),
    Column("name", Text),
    Column("created_at", Double, nullable=False),
    sqlite_autoincrement=True,
    info=policy(in_backup=True, personal=True),
)
