"""Storing what players submit, and reading it back."""

import time
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection, Select, func, select

from app.connections.service import find_connection
from app.db.connections import writing
from app.db.tables import Record, listens, songs
from app.errors import Invalid, Unauthorized
from app.histories.listenbrainz import parse_listen
from app.histories.listens import Listen as Parsed
from app.histories.listens import ListenError, part
from app.listeners.listens import Listen, record_listens
from app.listeners.service import find_users
from app.scrobbles.outbox import outgoing, queue_for_relay
from app.songs.matching import fold

MOST_LISTENS = {"single": 1, "playing_now": 1, "import": 1000}

artist = func.coalesce(listens.c.artist, songs.c.artist)
title = func.coalesce(listens.c.title, songs.c.title)


@dataclass
class Submission:
    playing_now: bool
    # Each listen, and the JSON that it came from.
    listens: list[tuple[Parsed, Any]]


def parse_submission(body: bytes) -> Submission:
    """All of it or nothing, as at ListenBrainz."""
    try:
        document = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise Invalid(f"The body is not valid JSON: {error}.") from None
    if not isinstance(document, dict) or not isinstance(payload := document.get("payload"), list):
        raise Invalid("Send a JSON object with `listen_type`, and a list of listens as `payload`.")
    listen_type = document.get("listen_type")
    if not isinstance(listen_type, str) or listen_type not in MOST_LISTENS:
        raise Invalid("listen_type must be single, import or playing_now.")
    most = MOST_LISTENS[listen_type]
    if not 1 <= len(payload) <= most:
        allowed = "exactly one listen" if most == 1 else f"1 to {most} listens"
        raise Invalid(f"The payload of {listen_type!r} must hold {allowed}; this has {len(payload)}.")
    playing_now, parsed = listen_type == "playing_now", []
    for number, record in enumerate(payload, 1):
        if playing_now and isinstance(record, dict):
            if "listened_at" in record:
                raise Invalid("A playing_now listen must not have listened_at.")
            record["listened_at"] = time.time()
        try:
            parsed.append((parse_listen(record, source=_source(record)), record))
        except ListenError as error:
            raise Invalid(f"Listen {number}: {error}") from None
    return Submission(playing_now, parsed)


def store_submission(user: str, user_key: int, submission: Submission, *, relayed: bool) -> None:
    with writing() as db:
        if find_users(db, [user]).get(user) != user_key:
            raise Unauthorized("This token's listener has been erased.")
        relay = find_connection(db, user_key, "listenbrainz")
        if submission.playing_now:
            # Nothing marks one of these as a repeat, so two relays that point at each other would never stop.
            if relay and not relayed:
                track = outgoing(*submission.listens[0])["track_metadata"]
                queue_for_relay(db, relay, [{"track_metadata": track}], playing_now=True)
            return
        last_key = db.scalar(select(func.max(listens.c.key))) if relay else None
        record_listens(db, [_to_record(user, listen) for listen, _ in submission.listens])
        if relay:
            stored = select(listens.c.at, listens.c.title).where(listens.c.key > (last_key or 0))
            new = set(map(tuple, db.execute(stored)))
            fresh = [
                outgoing(listen, record)
                for listen, record in submission.listens
                if (listen.at, listen.title) in new
            ]
            queue_for_relay(db, relay, fresh)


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


def _source(record: Any) -> str:
    """Each client is a source of its own, so a play that both a server and its app report counts once."""
    client = part(part(record, "track_metadata"), "additional_info").get("submission_client")
    name = fold(client[:40]).replace("\0", "") if isinstance(client, str) else ""
    return f"scrobble:{name}" if name else "scrobble"


def _to_record(user: str, listen: Parsed) -> Listen:
    return Listen(
        user,
        listen.source,
        artist=listen.artist,
        title=listen.title,
        album=listen.album,
        mbid=listen.mbid,
        at=listen.at,
        duration_s=listen.duration_s,
    )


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
