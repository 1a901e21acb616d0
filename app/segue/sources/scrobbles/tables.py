from sqlalchemy import BigInteger, Column, Double, Index, Table

from segue.db.tables import Json, Key, metadata, policy

# Listens that ListenBrainz has yet to acknowledge, as they will be sent.
relay_queue = Table(
    "relay_queue",
    metadata,
    Column("key", Key, primary_key=True),
    Column("user_key", BigInteger, nullable=False),
    Column("listen", Json, nullable=False),
    # Set for a "playing now" notice, which is of no use for long.
    Column("expires_at", Double),
    Index("relay_queue_by_user", "user_key", "key"),
    sqlite_autoincrement=True,
    info=policy(in_backup=True, personal=True),
)
