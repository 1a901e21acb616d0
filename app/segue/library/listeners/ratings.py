"""Explicit ratings, and the ratings that play counts imply."""

from typing import NamedTuple

from sqlalchemy import Connection, select, update

from segue.db.dialect import among
from segue.db.integers import read_integers
from segue.db.tables import plays, songs
from segue.db.upserts import upsert_row
from segue.engine.ratings import ratings_from_counts
from segue.library.listeners.schemas import Order, RatedSong
from segue.library.listeners.service import ensure_users, find_users, touch_users
from segue.library.songs.audio import is_playable
from segue.library.songs.service import ensure_songs, find_songs, is_available
from segue.library.songs.showing import shown_genre
from segue.library.songs.vectors import genres_by_song, top_genre


def set_rating(db: Connection, user: str, song: str, rating: int, *, vouched: bool) -> None:
    user_key, song_key = ensure_users(db, [user])[user], ensure_songs(db, [song], vouched=vouched)[song]
    row = {"user_key": user_key, "song_key": song_key, "rating": rating, "rating_synced": False}
    upsert_row(db, plays, row, update=["rating", "rating_synced"])
    touch_users(db, [user_key])


def explicit_rating(db: Connection, user: str, song: str) -> int | None:
    pair = (
        plays.c.user_key == find_users(db, [user]).get(user),
        plays.c.song_key == find_songs(db, [song]).get(song),
    )
    return db.scalar(select(plays.c.rating).where(*pair)) or None


def clear_rating(db: Connection, user: str, song: str) -> None:
    user_key, song_key = find_users(db, [user]).get(user), find_songs(db, [song]).get(song)
    rated = update(plays).where(
        plays.c.user_key == user_key, plays.c.song_key == song_key, plays.c.rating > 0
    )
    touch_users(db, db.scalars(rated.values(rating=0, rating_synced=False).returning(plays.c.user_key)).all())


class Rated(NamedTuple):
    song_key: int
    plays: int
    rating: int
    explicit: bool


def read_ratings(db: Connection, user_key: int | None) -> list[Rated]:
    """Every song that the listener has played or rated, by key. Each rating depends on all the counts."""
    query = select(*plays.c["song_key", "plays", "rating"]).join(songs, songs.c.key == plays.c.song_key)
    query = query.where(plays.c.user_key == user_key, ~songs.c.deleted, plays.c.plays + plays.c.rating > 0)
    keys, counts, given = read_integers(db, query)
    columns = keys, counts, ratings_from_counts(counts, given), given > 0
    return sorted(map(Rated, *(column.tolist() for column in columns)))


def rated_songs(
    db: Connection, user_key: int, order: Order, page: slice, *, with_hidden: bool
) -> tuple[list[RatedSong], int]:
    """A page of the songs that the listener has played or rated, and how many there are in all."""
    rated = read_ratings(db, user_key)
    if not with_hidden:
        theirs = (
            select(songs.c.key)
            .join(plays, plays.c.song_key == songs.c.key)
            .where(plays.c.user_key == user_key)
        )
        hidden = set(db.scalars(theirs.where(~is_available)))
        rated = [song for song in rated if song.song_key not in hidden]
    if order == "plays":
        rated.sort(key=lambda song: -song.plays)
    keys = [song.song_key for song in rated[page]]
    named = {song.key: song for song in db.execute(select(songs).where(among(db, songs.c.key, keys)))}
    genres = genres_by_song(db, keys)
    items = [
        RatedSong(
            song=named[key].id,
            artist=named[key].artist,
            title=named[key].title,
            genre=shown_genre(named[key]._asdict(), top_genre(genres.get(key))),
            has_audio=is_playable(named[key].audio),
            plays=count,
            rating=rating,
            explicit=explicit,
        )
        for key, count, rating, explicit in rated[page]
    ]
    return items, len(rated)
