"""When a stored profile no longer reflects the data."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, exists, func, select

from segue.db.tables import plays, songs, users
from segue.recommend.profiles.tables import profiles


def is_stale(space: str, methods: Collection[str]) -> ColumnElement[bool]:
    """Whether a row of `users` lacks a fresh profile by any of these methods.

    A profile is fresh until the space, the listener's history or a song in that history changes.
    """
    song_changed = exists().where(
        plays.c.user_key == profiles.c.user_key,
        songs.c.key == plays.c.song_key,
        songs.c.revision > profiles.c.songs_revision,
    )
    fresh = select(func.count()).where(
        profiles.c.user_key == users.c.key,
        profiles.c.method.in_(methods),
        profiles.c.space == space,
        profiles.c.user_revision == users.c.revision,
        ~song_changed,
    )
    return fresh.scalar_subquery() < len(methods)
