"""Songs gain credits, tags and a stored recording. `env.py` fills them in once the schema is current."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

NEW_COLUMNS: dict[str, dict[Any, str]] = {
    "songs": {
        sa.Text: "artists album_artist composer genre_tags isrc moods kind heard identity",
        sa.Integer: "track disc",
        sa.BigInteger: "merged_into album_id",
        sa.Double: "bpm energy available_from available_until embargo",
    },
    "listens": {sa.BigInteger: "lookup other_lookup", sa.Text: "list_id"},
    "users": {sa.Text: "rules"},
}


def upgrade() -> None:
    for table, columns in NEW_COLUMNS.items():
        for kind, names in columns.items():
            for name in names.split():
                op.add_column(table, sa.Column(name, kind()))
    for name in ("split", "withdrawn"):
        op.add_column("songs", sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("songs", sa.Column("origin", sa.Text(), server_default="catalogue", nullable=False))

    op.drop_index("unmatched_by_recording")
    op.drop_index("unmatched_by_mbid")
    op.execute("ALTER TABLE listens DROP COLUMN recording")
    for name, table, column in (
        ("songs_by_album", "songs", "album_id"),
        ("listens_by_lookup", "listens", "lookup"),
        ("listens_by_other_lookup", "listens", "other_lookup"),
        ("listens_by_mbid", "listens", "mbid"),
        ("listens_by_list", "listens", "list_id"),
    ):
        filled = sa.text(f"{column} IS NOT NULL")
        op.create_index(name, table, [column], sqlite_where=filled, postgresql_where=filled)

    op.create_table(
        "credits",
        sa.Column("song_key", sa.BigInteger(), primary_key=True),
        sa.Column("artist_id", sa.BigInteger(), primary_key=True),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("lookup", sa.BigInteger()),
        sqlite_with_rowid=False,
    )
    op.create_index("credits_by_artist", "credits", ["artist_id"])
    op.create_index("credits_by_lookup", "credits", ["lookup"])
    op.create_table(
        "aliases",
        sa.Column("artist_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text(), nullable=False),
    )
    op.create_table("closed_catalogue", sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False))
    op.create_table(
        "matches",
        sa.Column("user_key", sa.BigInteger(), primary_key=True),
        sa.Column("artist", sa.Text(), primary_key=True),
        sa.Column("title", sa.Text(), primary_key=True),
        sa.Column("album", sa.Text(), primary_key=True),
        sa.Column("song_key", sa.BigInteger(), nullable=False),
    )
