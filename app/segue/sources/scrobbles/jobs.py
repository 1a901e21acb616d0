from typing import Any

from sqlalchemy import Connection, delete, func, select

from segue.db.tables import Record
from segue.jobs.kinds import Kind
from segue.sources.connections.service import Remote, note_failed_job
from segue.sources.scrobbles.tables import relay_queue


def _count_waiting(db: Connection, relay: Record) -> dict[str, Any]:
    waiting = relay_queue.c.user_key == relay.user_key, relay_queue.c.expires_at.is_(None)
    return {"waiting": db.scalar(select(func.count()).where(*waiting))}


def _empty_queue(db: Connection, relay: Record) -> None:
    db.execute(delete(relay_queue).where(relay_queue.c.user_key == relay.user_key))


RELAY = Kind("relay", on_failure=note_failed_job)
LISTENBRAINZ = Remote(
    "listenbrainz", RELAY, first_pause_s=2, longest_pause_s=300, facts=_count_waiting, forget=_empty_queue
)
