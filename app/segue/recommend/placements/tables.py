from sqlalchemy import BigInteger, Column, Double, Index, Table, Text

from segue.db.tables import Json, metadata, policy

# The `user_key` of a list that was for no listener.
NOBODY = 0

placements = Table(
    "placements",
    metadata,
    Column("name", Text, primary_key=True),
    Column("definition", Json, nullable=False),
    # Earlier lists were those of another placement of this name.
    Column("created_at", Double, nullable=False),
    info=policy(in_backup=True, personal=False),
)

shown_lists = Table(
    "shown_lists",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    # The `list_id`. These sort by time.
    Column("id", Text, primary_key=True),
    Column("placement", Text, nullable=False),
    Column("variant", Text, nullable=False),
    Column("at", Double, nullable=False),
    # In the order shown, with spaces between.
    Column("song_keys", Text, nullable=False),
    Index("shown_lists_by_id", "id"),
    sqlite_with_rowid=False,
    info=policy(in_backup=True, personal=True),
)
