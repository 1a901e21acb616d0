"""Whether a scanned song awaits analysis is told by the song's own state."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.execute(
        "UPDATE songs SET analysis = 'none', analysis_error = NULL WHERE analysis != 'pending'"
        " AND audio LIKE 'file:%' AND key IN (SELECT song_key FROM scanned_songs WHERE unanalysed)"
    )
    op.drop_index("scanned_songs_unanalysed")
    op.execute("ALTER TABLE scanned_songs DROP COLUMN unanalysed")
