"""Queueing listens for the relay, in a form that ListenBrainz takes."""

import time
from collections.abc import Sequence
from typing import Any

import orjson
from sqlalchemy import Connection

from segue.db.tables import Record
from segue.db.upserts import upsert
from segue.formats.histories.fields import optional_amount, optional_mbid, part
from segue.formats.histories.listens import ParsedListen
from segue.sources.connections.service import start_job
from segue.sources.scrobbles.tables import relay_queue

PLAYING_NOW_LASTS_S = 60
# ListenBrainz's limits.
MOST_LISTEN_BYTES = 10_240
MOST_TAGS = 50
LONGEST_TAG = 64


def queue_for_relay(
    db: Connection, relay: Record, listens: Sequence[dict[str, Any]], *, playing_now: bool = False
) -> None:
    """Call it in the transaction that stores the listens, so that none is acknowledged and then lost."""
    if not listens or (playing_now and relay.error):
        return
    expires_at = time.time() + PLAYING_NOW_LASTS_S if playing_now else None
    count = len(listens)
    columns = {"user_key": [relay.user_key] * count, "listen": listens, "expires_at": [expires_at] * count}
    upsert(db, relay_queue, columns)
    # A relay that is failing keeps to its own pauses.
    if not relay.error:
        start_job(db, relay.user_key, "listenbrainz")


def outgoing(listen: ParsedListen, submitted: Any) -> dict[str, Any]:
    """The listen with all that the player said of it, less what ListenBrainz would refuse it for."""
    track: dict[str, Any] = {"artist_name": listen.artist, "track_name": listen.title}
    if listen.album:
        track["release_name"] = listen.album
    given = part(part(submitted, "track_metadata"), "additional_info")
    mended = {name: _mended(name, value) for name, value in given.items() if "\0" not in name}
    info = {name: value for name, value in mended.items() if value not in (None, [])}
    if "duration_ms" in info:
        info.pop("duration", None)
    track["additional_info"] = info
    whole = {"listened_at": int(listen.at), "track_metadata": track}
    # The margin is for the request around it.
    if len(orjson.dumps(whole)) > MOST_LISTEN_BYTES - 100:
        track["additional_info"] = {"recording_mbid": listen.mbid} if listen.mbid else {}
    return whole


def _mended(name: str, value: Any) -> Any:
    if name in ("duration", "duration_ms"):
        return round(optional_amount(value) or 0) or None
    if name.endswith("_mbid"):
        return optional_mbid(value)
    values = [_plain(item) for item in value] if isinstance(value, list) else []
    if name.endswith("_mbids"):
        return list(filter(None, map(optional_mbid, values)))
    if name == "tags":
        return [tag for tag in values if isinstance(tag, str) and len(tag) <= LONGEST_TAG][:MOST_TAGS]
    return [item for item in values if item is not None] or _plain(value)


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return value.replace("\0", "")
    return value if isinstance(value, int | float) else None
