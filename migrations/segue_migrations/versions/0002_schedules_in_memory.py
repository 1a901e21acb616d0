"""Each worker keeps its own schedules, so that an idle service need not write."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.drop_table("schedules")
