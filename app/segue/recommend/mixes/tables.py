from sqlalchemy import BigInteger, Column, Double, Table, Text

from segue.db.tables import Json, counter, flag, metadata, policy

# A ready-made mix has no row until it is first played, changed or removed.
mixes = Table(
    "mixes",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    Column("id", Text, primary_key=True),
    # Empty for a ready-made mix that the listener has not changed.
    Column("definition", Json),
    flag("removed"),
    # Counts refreshes, and seeds the shuffle.
    counter("edition"),
    # The ids of the songs in this edition, in order.
    Column("songs", Json),
    # Drawn while songs were being analysed, or with nothing to go on, so it is not kept.
    flag("provisional"),
    # How many songs the listener had played or rated by then.
    counter("history"),
    Column("refreshed_at", Double),
    # For the mix of one of the listener's tastes: its `name`, `description` and the ids of its `songs`.
    Column("taste", Json),
    info=policy(in_backup=True, personal=True),
)

# What the latest editions of each rotating mix offered.
mix_draws = Table(
    "mix_draws",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    Column("mix", Text, primary_key=True),
    Column("edition", BigInteger, primary_key=True),
    Column("at", Double, nullable=False),
    # Song ids: all that it ever held, and those of them that the listener had not heard.
    Column("songs", Json, nullable=False),
    Column("unheard", Json, nullable=False),
    info=policy(in_backup=True, personal=True),
)
