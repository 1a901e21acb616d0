from sqlalchemy import BigInteger, Column, Double, Index, Table, Text

from segue.db.tables import Key, metadata, policy

# When each host may next be asked, by any worker.
fetch_turns = Table(
    "fetch_turns",
    metadata,
    Column("host", Text, primary_key=True),
    Column("next_at", Double, nullable=False),
    info=policy(in_backup=False, personal=False),
)

# The manifest: each provider's last answer for each song.
clips = Table(
    "clips",
    metadata,
    Column("key", Key, primary_key=True),
    Column("song_key", BigInteger, nullable=False),
    Column("provider", Text, nullable=False),
    Column("question", Text, nullable=False),
    # `pending`, `analysed`, `skipped` (the provider has no clip) or `failed` (it could not be had).
    Column("state", Text, nullable=False),
    Column("reason", Text),
    Column("track", Text),
    Column("artist", Text),
    Column("title", Text),
    Column("url", Text),
    Column("at", Double, nullable=False),
    Index("clips_by_song", "song_key", "provider", unique=True),
    sqlite_autoincrement=True,
    info=policy(in_backup=True, personal=False),
)
