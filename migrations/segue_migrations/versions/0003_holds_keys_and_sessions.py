"""A hold on writes, sessions that can be ended, when a job was last queued, and keys that expire."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "write_hold",
        sa.Column("job", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("reason", sa.Text(), nullable=False),
    )
    op.create_table(
        "sessions",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("created_at", sa.Double(), nullable=False),
    )
    op.add_column("jobs", sa.Column("queued_at", sa.Double()))
    op.add_column("keys", sa.Column("expires_at", sa.Double()))
    op.add_column("keys", sa.Column("no_audio", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("keys", sa.Column("made_by", sa.Text()))
    expiring = sa.text("expires_at IS NOT NULL")
    op.create_index(
        "keys_by_expiry", "keys", ["expires_at"], sqlite_where=expiring, postgresql_where=expiring
    )
