from sqlalchemy import BigInteger, Column, Double, Index, Table, Text

from segue.db.tables import Json, counter, metadata, policy

# Which song each of a server's ids stands for. Kept by listener, as logins may see different libraries.
links = Table(
    "server_links",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    # Of the connection.
    Column("kind", Text, primary_key=True),
    Column("remote_id", Text, primary_key=True),
    Column("song_key", BigInteger, nullable=False),
    # As `Track` has them. The digest is empty in a link from before tracks were compared by all their tags.
    Column("fingerprint", Text, nullable=False),
    Column("tags_digest", Text),
    Column("duration_s", Double),
    # As they were last taken from the server.
    counter("plays"),
    counter("rating"),
    # How many listings in a row have left it out.
    counter("missed"),
    Index("server_links_by_song", "song_key"),
    sqlite_with_rowid=False,
    info=policy(in_backup=True, personal=True),
)

# The name behind each of a server's ids for artists.
server_artists = Table(
    "server_artists",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("remote_id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    info=policy(in_backup=True, personal=True),
)

# The playlists that Segue made, as it left them.
playlists = Table(
    "server_playlists",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("mix", Text, primary_key=True),
    # Empty after the restore of a backup that did not say which playlists there were.
    Column("remote_id", Text),
    Column("name", Text),
    # What Segue wrote in its comment.
    Column("mark", Text),
    Column("tracks", Json),
    info=policy(in_backup=True, personal=True),
)
