from sqlalchemy import BigInteger, Column, Double, Index, Table, Text

from segue.db.tables import counter, metadata, policy

# Which song each of a server's ids stands for. Kept by listener, as logins may see different libraries.
links = Table(
    "subsonic_links",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    Column("remote_id", Text, primary_key=True),
    Column("song_key", BigInteger, nullable=False),
    # Of the track's tags and length, by which it is known again when its id changes.
    Column("fingerprint", Text, nullable=False),
    Column("duration_s", Double),
    # As the server last gave them.
    counter("plays"),
    counter("rating"),
    # How many listings in a row have left it out.
    counter("missed"),
    Index("subsonic_links_by_song", "song_key"),
    sqlite_with_rowid=False,
    info=policy(in_backup=False, personal=True),
)

# The playlists that Segue made, and the names that it gave them.
playlists = Table(
    "subsonic_playlists",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    Column("mix", Text, primary_key=True),
    Column("remote_id", Text, nullable=False),
    Column("name", Text, nullable=False),
    info=policy(in_backup=False, personal=True),
)
