"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "clips",
        sa.Column("key", KEY, nullable=False),
        sa.Column("song_key", sa.BigInteger(), nullable=False),
        sa.Column("provider", sa.Text(), nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("track", sa.Text(), nullable=True),
        sa.Column("artist", sa.Text(), nullable=True),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("url", sa.Text(), nullable=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
        sqlite_autoincrement=True,
    )
    op.create_index("clips_by_song", "clips", ["song_key", "provider"], unique=True)

    op.create_table(
        "connections",
        sa.Column("user_key", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("username", sa.Text(), nullable=True),
        sa.Column("credential", sa.Text(), nullable=False),
        sa.Column("trusted", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("down", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("failures", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("succeeded_at", sa.Double(), nullable=True),
        sa.Column("due_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("user_key", "kind"),
    )
    op.create_table(
        "counts",
        sa.Column("user_key", sa.BigInteger(), nullable=False),
        sa.Column("song_key", sa.BigInteger(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("plays", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("user_key", "song_key", "source"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "fetch_turns",
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("next_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("host"),
    )
    op.create_table(
        "files",
        sa.Column("key", KEY, nullable=False),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("volume", sa.LargeBinary(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("tags", sa.Text(), nullable=False),
        sa.Column("song", sa.Text(), nullable=True),
        sa.Column("unsaved", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
        sqlite_autoincrement=True,
    )
    op.create_index("files_by_song", "files", ["song"])

    op.create_table(
        "jobs",
        sa.Column("id", KEY, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("params", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=True),
        sa.Column("user_key", sa.BigInteger(), nullable=True),
        sa.Column("parent", sa.BigInteger(), nullable=True),
        sa.Column("checkpoint", sa.Text(), nullable=True),
        sa.Column("done", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=True),
        sa.Column("result", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("attempt", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("crashes", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("worker", sa.Text(), nullable=True),
        sa.Column("pid", sa.Integer(), nullable=True),
        sa.Column("run_after", sa.Double(), nullable=False),
        sa.Column("stalls_at", sa.Double(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("finished_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "jobs_by_parent",
        "jobs",
        ["parent", "state"],
        sqlite_where=sa.text("parent IS NOT NULL"),
        postgresql_where=sa.text("parent IS NOT NULL"),
    )
    op.create_index("jobs_by_state", "jobs", ["state", "queue", "id"])
    op.create_index(
        "jobs_by_user",
        "jobs",
        ["user_key"],
        sqlite_where=sa.text("user_key IS NOT NULL"),
        postgresql_where=sa.text("user_key IS NOT NULL"),
    )

    op.create_table(
        "keys",
        sa.Column("id", KEY, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("user_key", sa.BigInteger(), nullable=True),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "listens",
        sa.Column("key", KEY, nullable=False),
        sa.Column("user_key", sa.BigInteger(), nullable=False),
        sa.Column("song_key", sa.BigInteger(), nullable=True),
        sa.Column("at", sa.Double(), nullable=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Text(), nullable=True),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("artist", sa.Text(), nullable=True),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("album", sa.Text(), nullable=True),
        sa.Column("mbid", sa.Text(), nullable=True),
        sa.Column("recording", sa.Text(), nullable=True),
        sa.Column("ms_played", sa.BigInteger(), nullable=True),
        sa.Column("duration_s", sa.Double(), nullable=True),
        sa.Column("skipped", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "listens_by_event",
        "listens",
        ["user_key", "event_id"],
        unique=True,
        sqlite_where=sa.text("event_id IS NOT NULL"),
        postgresql_where=sa.text("event_id IS NOT NULL"),
    )
    op.create_index("listens_by_song", "listens", ["user_key", "song_key"])
    op.create_index("listens_once", "listens", ["user_key", "at", "source", "subject"], unique=True)
    op.create_index(
        "unmatched_by_mbid",
        "listens",
        ["mbid"],
        sqlite_where=sa.text("song_key IS NULL"),
        postgresql_where=sa.text("song_key IS NULL"),
    )
    op.create_index(
        "unmatched_by_recording",
        "listens",
        ["recording"],
        sqlite_where=sa.text("song_key IS NULL"),
        postgresql_where=sa.text("song_key IS NULL"),
    )

    op.create_table(
        "mixes",
        sa.Column("user_key", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("definition", sa.Text(), nullable=True),
        sa.Column("removed", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("edition", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("songs", sa.Text(), nullable=True),
        sa.Column("provisional", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("history", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("refreshed_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("user_key", "id"),
    )
    op.create_table(
        "plays",
        sa.Column("user_key", sa.BigInteger(), nullable=False),
        sa.Column("song_key", sa.BigInteger(), nullable=False),
        sa.Column("imported", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("synced", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("listens", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column(
            "plays",
            sa.BigInteger(),
            sa.Computed("imported + CASE WHEN synced > listens THEN synced ELSE listens END", persisted=True),
            nullable=False,
        ),
        sa.Column("skips", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("last_played", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("rating", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("rating_synced", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.PrimaryKeyConstraint("user_key", "song_key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "profiles",
        sa.Column("user_key", sa.BigInteger(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("space", sa.Text(), nullable=False),
        sa.Column("labels", sa.Text(), nullable=False),
        sa.Column("weights", sa.LargeBinary(), nullable=True),
        sa.Column("fitness", sa.Double(), nullable=False),
        sa.Column("generations", sa.Integer(), nullable=False),
        sa.Column("user_revision", sa.BigInteger(), nullable=False),
        sa.Column("songs_revision", sa.BigInteger(), nullable=False),
        sa.Column("built_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("user_key", "method"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "relay_queue",
        sa.Column("key", KEY, nullable=False),
        sa.Column("user_key", sa.BigInteger(), nullable=False),
        sa.Column("listen", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("key"),
        sqlite_autoincrement=True,
    )
    op.create_index("relay_queue_by_user", "relay_queue", ["user_key", "key"])

    op.create_table(
        "scanned_songs",
        sa.Column("song_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("tags", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("unanalysed", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.PrimaryKeyConstraint("song_key"),
    )
    op.create_index(
        "scanned_songs_unanalysed",
        "scanned_songs",
        ["song_key"],
        sqlite_where=sa.text("unanalysed"),
        postgresql_where=sa.text("unanalysed"),
    )

    op.create_table(
        "schedules",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("memory", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "songs",
        sa.Column("key", KEY, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("artist", sa.Text(), nullable=True),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("album", sa.Text(), nullable=True),
        sa.Column("tags", sa.Text(), nullable=True),
        sa.Column("released", sa.Text(), nullable=True),
        sa.Column("mbid", sa.Text(), nullable=True),
        sa.Column("provider_ids", sa.Text(), nullable=True),
        sa.Column("duration_s", sa.Double(), nullable=True),
        sa.Column("recording", sa.Text(), nullable=True),
        sa.Column("search", sa.Text(), nullable=True),
        sa.Column("audio_url", sa.Text(), nullable=True),
        sa.Column("audio", sa.Text(), nullable=True),
        sa.Column("new_audio", sa.Text(), nullable=True),
        sa.Column("analysis", sa.Text(), server_default="none", nullable=False),
        sa.Column("analysis_error", sa.Text(), nullable=True),
        sa.Column("analysed_by", sa.Text(), nullable=True),
        sa.Column("hidden", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("missing", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("deleted", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("played", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("added_at", sa.Double(), nullable=False),
        sa.Column("revision", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.PrimaryKeyConstraint("key"),
        sa.UniqueConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "songs_by_mbid",
        "songs",
        ["mbid"],
        sqlite_where=sa.text("mbid IS NOT NULL"),
        postgresql_where=sa.text("mbid IS NOT NULL"),
    )
    op.create_index(
        "songs_by_recording",
        "songs",
        ["recording"],
        sqlite_where=sa.text("recording IS NOT NULL"),
        postgresql_where=sa.text("recording IS NOT NULL"),
    )
    op.create_index("songs_by_revision", "songs", ["revision"])

    op.create_table(
        "spaces",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("labels", sa.Text(), nullable=True),
        sa.Column("dims", sa.Integer(), nullable=True),
        sa.Column("imported", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "state",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("songs_revision", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("snapshot", sa.Text(), nullable=True),
        sa.Column("snapshot_info", sa.Text(), nullable=True),
        sa.Column("listeners_revision", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("rebuilt_revision", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "subsonic_links",
        sa.Column("user_key", sa.BigInteger(), nullable=False),
        sa.Column("remote_id", sa.Text(), nullable=False),
        sa.Column("song_key", sa.BigInteger(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("duration_s", sa.Double(), nullable=True),
        sa.Column("plays", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("rating", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("missed", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.PrimaryKeyConstraint("user_key", "remote_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("subsonic_links_by_song", "subsonic_links", ["song_key"])

    op.create_table(
        "subsonic_playlists",
        sa.Column("user_key", sa.BigInteger(), nullable=False),
        sa.Column("mix", sa.Text(), nullable=False),
        sa.Column("remote_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("user_key", "mix"),
    )
    op.create_table(
        "users",
        sa.Column("key", KEY, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("plays", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
        sa.UniqueConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "vectors",
        sa.Column("space", sa.Text(), nullable=False),
        sa.Column("song_key", sa.BigInteger(), nullable=False),
        sa.Column("embedding", sa.LargeBinary(), nullable=True),
        sa.Column("genres", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("space", "song_key"),
    )
    op.create_index("vectors_by_song", "vectors", ["song_key"])

    op.create_table(
        "workers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("slots", sa.Text(), nullable=False),
        sa.Column("device", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.execute("INSERT INTO state (id) VALUES (1)")
