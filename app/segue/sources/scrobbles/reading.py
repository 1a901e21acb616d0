"""A listener's listens, in ListenBrainz's format."""

from typing import Any

from sqlalchemy import Connection, Select, func, select

from segue.db.tables import Record, listens, songs

artist = func.coalesce(listens.c.artist, songs.c.artist)
title = func.coalesce(listens.c.title, songs.c.title)


def read_listens(
    db: Connection, user: Record, *, count: int, min_ts: int | None, max_ts: int | None
) -> dict[str, Any]:
    """Newest first. With `min_ts` they are the ones that follow it, so that a client can page forwards."""
    query = _of_listener(
        user,
        *listens.c["at", "duration_s"],
        artist.label("artist"),
        title.label("title"),
        func.coalesce(listens.c.album, songs.c.album).label("album"),
        func.coalesce(listens.c.mbid, songs.c.mbid).label("mbid"),
    )
    # Times go out in whole seconds, and both bounds are exclusive.
    if min_ts is not None:
        query = query.where(listens.c.at >= min_ts + 1)
    if max_ts is not None:
        query = query.where(listens.c.at < max_ts)
    order = listens.c.at.desc() if min_ts is None else listens.c.at.asc()
    rows = sorted(db.execute(query.order_by(order).limit(count)), key=lambda row: -row.at)
    times = _of_listener(user, listens.c.at).limit(1)
    return {
        "count": len(rows),
        "listens": [_as_json(user, row) for row in rows],
        "user_id": user.id,
        "latest_listen_ts": int(db.scalar(times.order_by(listens.c.at.desc())) or 0),
        "oldest_listen_ts": int(db.scalar(times.order_by(listens.c.at)) or 0),
    }


def count_listens(db: Connection, user: Record) -> int:
    return db.scalar(_of_listener(user, func.count())) or 0


def _of_listener(user: Record, *columns: Any) -> Select[*tuple[Any, ...]]:
    """The listens that ListenBrainz's format can hold: those with a time, an artist and a title."""
    query = select(*columns).select_from(listens.outerjoin(songs, songs.c.key == listens.c.song_key))
    named = (listens.c.at.is_not(None), artist.is_not(None), title.is_not(None))
    return query.where(listens.c.user_key == user.key, ~listens.c.skipped, *named)


def _as_json(user: Record, row: Record) -> dict[str, Any]:
    info = {"recording_mbid": row.mbid, "duration_ms": round((row.duration_s or 0) * 1000)}
    track = {"artist_name": row.artist, "track_name": row.title}
    if row.album:
        track["release_name"] = row.album
    track["additional_info"] = {name: value for name, value in info.items() if value}
    return {"listened_at": int(row.at), "user_name": user.id, "track_metadata": track}
