"""What each rotating mix has offered, and the taste that a mix stands for."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("mixes", sa.Column("taste", sa.Text()))
    op.create_table(
        "mix_draws",
        sa.Column("user_key", sa.BigInteger(), primary_key=True),
        sa.Column("mix", sa.Text(), primary_key=True),
        sa.Column("edition", sa.BigInteger(), primary_key=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("songs", sa.Text(), nullable=False),
        sa.Column("unheard", sa.Text(), nullable=False),
    )
