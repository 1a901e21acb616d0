"""Links and playlists belong to one of several kinds of music server."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

JOBS = {
    "subsonic-sync": "server-sync",
    "analyse-subsonic": "analyse-server",
    "subsonic-analysis": "server-analysis",
}


def upgrade() -> None:
    op.add_column("connections", sa.Column("options", sa.Text()))
    op.add_column("connections", sa.Column("updated_at", sa.Double()))
    op.create_table(
        "server_links",
        *_keyed_by("remote_id"),
        sa.Column("song_key", sa.BigInteger(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("tags_digest", sa.Text()),
        sa.Column("duration_s", sa.Double()),
        *(
            sa.Column(name, sa.BigInteger(), server_default=sa.text("0"), nullable=False)
            for name in ("plays", "rating", "missed")
        ),
        sqlite_with_rowid=False,
    )
    _move("links", "user_key, remote_id, song_key, fingerprint, duration_s, plays, rating, missed")
    op.create_index("server_links_by_song", "server_links", ["song_key"])
    op.create_table(
        "server_playlists",
        *_keyed_by("mix"),
        *(sa.Column(name, sa.Text()) for name in ("remote_id", "name", "mark", "tracks")),
    )
    _move("playlists", "user_key, mix, remote_id, name")
    op.create_table("server_artists", *_keyed_by("remote_id"), sa.Column("name", sa.Text(), nullable=False))
    for old, new in JOBS.items():
        op.execute(f"UPDATE jobs SET kind = '{new}' WHERE kind = '{old}'")
    # Each library is read at once, for the tags that were not taken before.
    op.execute("UPDATE connections SET succeeded_at = NULL, due_at = 1 WHERE kind = 'subsonic'")
    # Nothing but its wording said whether such a failure might pass, so each is tried once more.
    op.execute("UPDATE songs SET analysed_by = NULL WHERE audio = 'subsonic:library' AND analysis = 'failed'")
    # Spelled anew, so that providers are not asked for every song again.
    question = "coalesce(artist, '') || '|' || coalesce(title, '') || '|' || coalesce(provider_ids, '')"
    asked = f"SELECT {question} FROM songs WHERE songs.key = clips.song_key"
    op.execute(f"UPDATE clips SET question = coalesce(({asked}), '')")


def _keyed_by(name: str) -> list[sa.Column[int] | sa.Column[str]]:
    return [
        sa.Column("user_key", sa.BigInteger(), primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column(name, sa.Text(), primary_key=True),
    ]


def _move(table: str, columns: str) -> None:
    op.execute(
        f"INSERT INTO server_{table} (kind, {columns}) SELECT 'subsonic', {columns} FROM subsonic_{table}"
    )
    op.drop_table(f"subsonic_{table}")
