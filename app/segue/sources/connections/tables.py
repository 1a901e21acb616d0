from sqlalchemy import BigInteger, Column, Double, Table, Text

from segue.db.tables import Json, counter, flag, metadata, policy

connections = Table(
    "connections",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("username", Text),
    # Encrypted JSON.
    Column("credential", Text, nullable=False),
    # Whatever else its kind needs that is no secret.
    Column("options", Json),
    # An admin chose this address, so it may be a private one.
    flag("trusted"),
    Column("error", Text),
    # Fetching audio found the server away, so no more is fetched until it has been listed again.
    flag("down"),
    # In a row, which sets the pause before the next try.
    counter("failures"),
    Column("succeeded_at", Double),
    # When its job should next run. Empty while there is nothing to do, or no use in trying.
    Column("due_at", Double),
    Column("updated_at", Double),
    info=policy(in_backup=False, personal=True),
)
