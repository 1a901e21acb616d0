"""Placements, and the lists that were shown in them."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "placements",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "shown_lists",
        sa.Column("user_key", sa.BigInteger(), primary_key=True),
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("placement", sa.Text(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("song_keys", sa.Text(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("shown_lists_by_id", "shown_lists", ["id"])
