"""How a feature declares its background work, in its `jobs` module."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, get_args

from sqlalchemy import Connection

from segue.db.tables import Record

# In order of priority. `gpu` holds what can use one; without one it runs on the CPU.
Queue = Literal["interactive", "bulk", "gpu"]
QUEUES: tuple[Queue, ...] = get_args(Queue)


@dataclass(frozen=True)
class Kind:
    """`segue.server.wiring` lists every kind, and `segue_workers.handlers` says which function runs it."""

    name: str
    queue: Queue = "bulk"
    # Its handler takes a list of up to this many jobs, and ends each itself.
    batch: int = 0
    # How many times SEGUE_JOB_STALL_S it may go without reporting progress before it is killed.
    patience: float = 5
    # Called with the transaction and the job's row when it fails or is cancelled.
    on_failure: Callable[[Connection, Record], None] | None = None
    # Only an admin can start it, so only an admin may cancel it, start it again or read its errors.
    for_admins: bool = False
    # If given, nothing but this job and those that it queues may write from when it is queued until it
    # ends. Everyone else is refused with these words.
    holds_writes: str | None = None


@dataclass(frozen=True)
class Schedule:
    """Quick work that every worker does from its start and then every so often, such as queueing jobs that
    are due. It must be harmless when two do it at once, and should only read while there is nothing to do."""

    name: str
    every_s: float
    # Takes what its last run on this worker returned, at first None.
    run: Callable[[Any], Any]


# By name. Filled by `segue.server.wiring`.
KINDS: dict[str, Kind] = {}
