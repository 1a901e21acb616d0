"""Explicit ratings, and the ratings that play counts imply."""

import numpy as np
from sqlalchemy import Connection, select, update

from app.db.dialect import upsert_row
from app.db.tables import Record, plays, songs
from app.engine.ratings import ratings_from_counts
from app.listeners.service import ensure_users, find_users, touch_users
from app.songs.service import ensure_songs, find_songs


def set_rating(db: Connection, user: str, song: str, rating: int) -> None:
    user_key, song_key = ensure_users(db, [user])[user], ensure_songs(db, [song])[song]
    row = {"user_key": user_key, "song_key": song_key, "rating": rating, "rating_synced": False}
    upsert_row(db, plays, row, update=["rating", "rating_synced"])
    touch_users(db, [user_key])


def clear_rating(db: Connection, user: str, song: str) -> None:
    user_key, song_key = find_users(db, [user]).get(user), find_songs(db, [song]).get(song)
    rated = update(plays).where(
        plays.c.user_key == user_key, plays.c.song_key == song_key, plays.c.rating > 0
    )
    touch_users(db, db.scalars(rated.values(rating=0, rating_synced=False).returning(plays.c.user_key)).all())


def rated_songs(db: Connection, user_key: int) -> list[tuple[Record, int]]:
    """Each song that the listener has played or rated, with its rating, by song key."""
    query = select(plays, *songs.c["id", "artist", "title", "audio"]).join(
        songs, songs.c.key == plays.c.song_key
    )
    query = query.where(plays.c.user_key == user_key, ~songs.c.deleted, plays.c.plays + plays.c.rating > 0)
    rows = db.execute(query.order_by(plays.c.song_key)).all()
    counts, explicit = (
        np.array([getattr(row, name) for row in rows], np.int64) for name in ("plays", "rating")
    )
    return list(zip(rows, ratings_from_counts(counts, explicit).tolist(), strict=True))
