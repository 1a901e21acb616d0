from sqlalchemy import BigInteger, Column, Index, Table, Text

from segue.db.tables import flag, metadata, policy

# What a song's audio file is called on its owner's machine.
file_names = Table(
    "file_names",
    metadata,
    Column("song_key", BigInteger, primary_key=True, autoincrement=False),
    # The last part of `path`.
    Column("name", Text, nullable=False),
    Column("path", Text, nullable=False),
    # The song was made for an upload of that name. Otherwise a table's `audio` column gave the name.
    flag("uploaded"),
    Index("file_names_by_name", "name"),
    info=policy(in_backup=False, personal=False),
)
