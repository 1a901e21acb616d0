"""Checking and storing what players submit."""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import orjson
from sqlalchemy import Connection, func, select

from segue.core.errors import Invalid, Unauthorized
from segue.core.values import name_from_tag
from segue.db.locks import NeedsTurn, take_turn
from segue.db.tables import listens
from segue.db.transactions import write_for_listeners
from segue.formats.histories.fields import ListenError, part
from segue.formats.histories.listenbrainz import parse_listen
from segue.formats.histories.listens import ParsedListen
from segue.library.listeners.listens import record_listens
from segue.library.listeners.service import find_users
from segue.library.songs.credits import credits_of, part_ids
from segue.library.songs.matching import fold
from segue.sources.connections.service import find_connection
from segue.sources.scrobbles.jobs import LISTENBRAINZ
from segue.sources.scrobbles.outbox import outgoing, queue_for_relay

MOST_LISTENS = {"single": 1, "playing_now": 1, "import": 1000}


@dataclass
class Submission:
    playing_now: bool
    # Each listen, and the JSON that it came from.
    listens: list[tuple[ParsedListen, Any]]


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
    write_for_listeners(partial(_store, user=user, user_key=user_key, submission=submission, relayed=relayed))


def _store(db: Connection, *, user: str, user_key: int, submission: Submission, relayed: bool) -> None:
    if find_users(db, [user]).get(user) != user_key:
        raise Unauthorized("This token's listener has been erased.")
    # Without the turn, the relay's job could end before this commits, and so miss the listens.
    if find_connection(db, user_key, LISTENBRAINZ.name) and not take_turn(db):
        raise NeedsTurn
    relay = find_connection(db, user_key, LISTENBRAINZ.name)
    if submission.playing_now:
        # Nothing marks one of these as a repeat, so two relays that point at each other would never stop.
        if relay and not relayed:
            track = outgoing(*submission.listens[0])["track_metadata"]
            queue_for_relay(db, relay, [{"track_metadata": track}], playing_now=True)
        return
    last_key = db.scalar(select(func.max(listens.c.key))) if relay else None
    record_listens(db, [_fully_credited(listen, record).by(user) for listen, record in submission.listens])
    if relay:
        # `+ 0` has the database find the few new rows by their key, and not read all of the listener's.
        just_stored = listens.c.key > (last_key or 0), listens.c.user_key + 0 == user_key
        new = set(map(tuple, db.execute(select(listens.c.at, listens.c.title).where(*just_stored))))
        fresh = [
            outgoing(listen, record)
            for listen, record in submission.listens
            if (listen.at, listen.title) in new
        ]
        queue_for_relay(db, relay, fresh)


def _fully_credited(listen: ParsedListen, record: Any) -> ParsedListen:
    """Players list the artists apart too. That list stands in for a credit that does not name them all."""
    listed = part(part(record, "track_metadata"), "additional_info").get("artist_names")
    names = [name for name in listed if isinstance(name, str)] if isinstance(listed, list) else []
    joined = name_from_tag(" • ".join(names)) if len(names) > 1 else None
    stated, all_of_them = (
        set(part_ids(credits_of({"artist": text}, {}))) for text in (listen.artist, joined)
    )
    return listen if all_of_them <= stated else replace(listen, artist=joined or listen.artist)


def _source(record: Any) -> str:
    """Each client is a source of its own, so a play that both a server and its app report counts once."""
    client = part(part(record, "track_metadata"), "additional_info").get("submission_client")
    name = fold(client[:40]).replace("\0", "") if isinstance(client, str) else ""
    return f"scrobble:{name}" if name else "scrobble"
