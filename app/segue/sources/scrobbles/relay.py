"""Passing listens on to ListenBrainz. Each stays queued until ListenBrainz has taken or refused it."""

import logging
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import orjson
from sqlalchemy import delete, select

from segue.core.errors import Invalid
from segue.db.dialect import among
from segue.db.tables import Record
from segue.db.transactions import reading
from segue.jobs.running import Job, Later
from segue.sources.connections.http import Away, quoted, read_object, request
from segue.sources.connections.service import credential_of, note_failure, take_turn, update_connection
from segue.sources.scrobbles.tables import relay_queue

log = logging.getLogger(__name__)

LISTENS_AT_A_TIME = 100


class TokenRefused(Invalid):
    def __init__(self, url: str, token: str, reply: Mapping[str, Any]) -> None:
        # The token may be right: an unverified email address and a paused account are refused alike.
        reason = reply.get("error")
        advice = (
            f"It says {quoted(reason, [token])}"
            if reason
            else "Copy it from your ListenBrainz settings again"
        )
        super().__init__(f"{url} does not accept this token. {advice}.")


def check_token(url: str, token: str, *, trusted: bool) -> str | None:
    """The name of the token's user."""
    status, reply = call(url, "/1/validate-token", token, trusted=trusted)
    if status == 401 or reply.get("valid") is False:
        raise TokenRefused(url, token, reply)
    if reply.get("valid") is not True:
        raise _not_listenbrainz(url, status)
    name = reply.get("user_name")
    return name[:256] if isinstance(name, str) and name.isprintable() else None


def relay(job: Job) -> dict[str, Any]:
    """An outage is no failure of the job: the connection shows it, and a later job carries on."""
    connection, outcomes = take_turn(job), Counter(sent=0, refused=0)
    username = connection.username
    try:
        while batch := _next_batch(connection.user_key):
            _deliver(job, connection, batch, outcomes)
        # With nothing to send, only this can show that the fault has passed.
        if connection.error and not outcomes.total():
            token = credential_of(connection)["token"]
            username = check_token(connection.url, token, trusted=connection.trusted)
    except (Away, TokenRefused) as error:
        with job.chunk() as db:
            if isinstance(error, Away):
                note_failure(db, connection, str(error), wait_s=error.wait_s)
            else:
                update_connection(db, connection, error=str(error), due_at=None)
        return {**outcomes, "error": str(error)}
    with job.chunk() as db:
        update_connection(db, connection, error=None, failures=0, due_at=None, username=username)
    # One may have been queued just now, with no job of its own because the relay was still failing.
    if connection.error and _next_batch(connection.user_key):
        raise Later
    return dict(outcomes)


def _next_batch(user_key: int) -> list[Record]:
    """The oldest listens, or a "playing now" notice alone."""
    queued = select(relay_queue).where(relay_queue.c.user_key == user_key).order_by(relay_queue.c.key)
    with reading() as db:
        rows = db.execute(queued.limit(LISTENS_AT_A_TIME)).all()
    return [row for row in rows if row.expires_at is None] or list(rows[:1])


def _deliver(job: Job, connection: Record, batch: Sequence[Record], outcomes: Counter[str]) -> None:
    expires_at = batch[0].expires_at
    expired = expires_at is not None and expires_at < time.time()
    taken = not expired and _submit(connection, batch)
    if not taken and len(batch) > 1:
        # One bad listen fails the whole request, so halve it until that one stands alone.
        half = len(batch) // 2
        _deliver(job, connection, batch[:half], outcomes)
        _deliver(job, connection, batch[half:], outcomes)
        return
    if expires_at is None:
        outcomes["sent" if taken else "refused"] += len(batch)
        if not taken:
            log.warning("%s refused the listen of %d", connection.url, batch[0].listen["listened_at"])
    with job.chunk() as db:
        db.execute(delete(relay_queue).where(among(db, relay_queue.c.key, [row.key for row in batch])))
        if taken:
            update_connection(db, connection, succeeded_at=time.time())
        job.done += len(batch)


def _submit(connection: Record, batch: Sequence[Record]) -> bool:
    listen_type = "playing_now" if batch[0].expires_at else "single" if len(batch) == 1 else "import"
    body = orjson.dumps({"listen_type": listen_type, "payload": [row.listen for row in batch]})
    url, token = connection.url, credential_of(connection)["token"]
    status, reply = call(
        url, "/1/submit-listens", token, trusted=connection.trusted, method="POST", content=body
    )
    if status == 401:
        raise TokenRefused(url, token, reply)
    # A proxy's error page or a sign-in portal speaks for no one, and must not make a listen disappear.
    if status == 200 and reply.get("status") == "ok":
        return True
    if (status == 400 and "error" in reply) or (status == 413 and len(batch) > 1):
        return False
    raise _not_listenbrainz(url, status)


def call(url: str, path: str, token: str, **options: Any) -> tuple[int, dict[str, Any]]:
    headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
    with request(url, path, headers=headers, **options) as response:
        return response.status_code, read_object(url, response)


def _not_listenbrainz(url: str, status: int) -> Away:
    return Away(f"{url} does not answer as ListenBrainz does (status {status}). Check the address.")
