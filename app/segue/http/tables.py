from sqlalchemy import BigInteger, Column, Double, Table, Text

from segue.db.tables import Key, flag, metadata, partial_index, policy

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
    Column("expires_at", Double),
    flag("no_audio"),
    # The digest of the `write` key that made it, with which it is revoked.
    Column("made_by", Text),
    partial_index("keys_by_expiry", "expires_at", where="expires_at IS NOT NULL"),
    sqlite_autoincrement=True,
    info=policy(in_backup=True, personal=True),
)

# The console's sessions that have not been signed out of.
sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("created_at", Double, nullable=False),
    info=policy(in_backup=False, personal=False),
)
