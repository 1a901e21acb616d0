"""Keeping connections, and the record of how their jobs fare."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, delete, exists, select, update

from segue.core.encryption import decrypt, encrypt
from segue.core.errors import Invalid, NotFound
from segue.db.tables import Record
from segue.db.transactions import reading
from segue.db.upserts import upsert_row
from segue.http.callers import Caller
from segue.jobs.kinds import Kind
from segue.jobs.running import Job
from segue.jobs.service import cancel, enqueue, is_open
from segue.jobs.tables import jobs
from segue.sources.connections.tables import connections


@dataclass(frozen=True)
class Remote:
    """A kind of service that a listener can connect."""

    name: str
    job: Kind
    # After a failure. The pause doubles from one to the other.
    first_pause_s: float
    longest_pause_s: float
    # Its address and options are paths on this machine, which only an admin is shown.
    is_local: bool = False
    # The fields of `ConnectionReply` that only this kind has.
    facts: Callable[[Connection, Record], dict[str, Any]] = lambda db, connection: {}
    # Removes what was kept only for the connection.
    forget: Callable[[Connection, Record], None] = lambda db, connection: None


# Filled by `segue.sources.logins.wiring`.
REMOTES: dict[str, Remote] = {}


def is_connection(user_key: int, kind: str) -> ColumnElement[bool]:
    return (connections.c.user_key == user_key) & (connections.c.kind == kind)


def find_connection(db: Connection, user_key: int, kind: str) -> Record | None:
    return db.execute(select(connections).where(is_connection(user_key, kind))).first()


def get_connection(db: Connection, user_key: int, kind: str) -> Record:
    if kind not in REMOTES:
        raise Invalid(f"There is no kind of connection called {kind!r}. The kinds are {', '.join(REMOTES)}.")
    if (connection := find_connection(db, user_key, kind)) is None:
        raise NotFound(f"This listener has no {kind} connection. `segue connect {kind}` makes one.")
    return connection


def is_trusted(caller: Caller, kind: str, url: str) -> bool:
    """Whether a connection may reach a private address: only where an admin has chosen that very one."""
    chosen = exists().where(connections.c.kind == kind, connections.c.url == url, connections.c.trusted)
    with reading() as db:
        return caller.has("admin") or bool(db.scalar(select(chosen)))


def save_connection(
    db: Connection,
    user_key: int,
    kind: str,
    *,
    url: str,
    username: str | None,
    credential: Mapping[str, str],
    trusted: bool,
    options: Mapping[str, Any] | None = None,
) -> None:
    _cancel_jobs(db, user_key, kind)
    row: dict[str, Any] = {"url": url, "username": username, "trusted": trusted, "options": options}
    row["credential"] = encrypt(orjson.dumps(credential).decode())
    row |= {"error": None, "down": False, "failures": 0, "succeeded_at": None, "due_at": None}
    upsert_row(db, connections, row | {"user_key": user_key, "kind": kind}, update=row)


def delete_connection(db: Connection, user_key: int, kind: str) -> None:
    connection = get_connection(db, user_key, kind)
    _cancel_jobs(db, user_key, kind)
    REMOTES[kind].forget(db, connection)
    db.execute(delete(connections).where(is_connection(user_key, kind)))


def credential_of(connection: Record) -> dict[str, str]:
    credential: dict[str, str] = orjson.loads(decrypt(connection.credential))
    return credential


def start_job(db: Connection, user_key: int, kind: str, *, asked: bool = False) -> Record:
    """`asked` tells a user's own request, which does everything, from a run that does only what is due."""
    params = {"user": user_key, "kind": kind, "asked": asked}
    return enqueue(db, REMOTES[kind].job, params, user_key=user_key, once=True)


def open_jobs(db: Connection, user_key: int, kind: str) -> list[Record]:
    query = select(jobs).where(jobs.c.user_key == user_key, jobs.c.kind == REMOTES[kind].job.name, is_open)
    return [job for job in db.execute(query.order_by(jobs.c.id)) if job.params["kind"] == kind]


def take_turn(job: Job) -> Record:
    """The job's connection, once its earlier jobs have ended. Two at once would send things twice."""
    job.wait_for_turn(jobs.c.user_key == job.user_key)
    with reading() as db:
        return get_connection(db, job.params["user"], job.params["kind"])


def update_connection(db: Connection, connection: Record, **changes: Any) -> None:
    changes["updated_at"] = time.time()
    db.execute(update(connections).where(is_connection(connection.user_key, connection.kind)), changes)


def note_failure(db: Connection, connection: Record, error: str | None, *, wait_s: float = 0) -> None:
    """Show the error, and try again after a pause of at least `wait_s`."""
    remote = REMOTES[connection.kind]
    pause_s = max(
        min(remote.first_pause_s * 2 ** min(connection.failures, 20), remote.longest_pause_s), wait_s
    )
    update_connection(
        db, connection, error=error, failures=connection.failures + 1, due_at=time.time() + pause_s
    )


def note_failed_job(db: Connection, job: Record) -> None:
    if connection := find_connection(db, job.params["user"], job.params["kind"]):
        cancelled = job.error is None
        longest_s = REMOTES[connection.kind].longest_pause_s
        note_failure(db, connection, job.error or connection.error, wait_s=longest_s if cancelled else 0)


def _cancel_jobs(db: Connection, user_key: int, kind: str) -> None:
    for job in open_jobs(db, user_key, kind):
        cancel(db, job)
