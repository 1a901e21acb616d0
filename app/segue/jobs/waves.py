"""For long jobs that queue their children a wave at a time, calling `job.wait_for_turn()` between waves.

Waves let the parent report progress, and leave little to undo when it is cancelled.
"""

from sqlalchemy import Connection

from segue.jobs.kinds import Kind
from segue.jobs.wakeup import live_workers


def wave_size(db: Connection, kind: Kind) -> int:
    """Enough jobs of this kind to give every process that runs them two batches."""
    processes: int = sum(worker.slots.get(kind.queue, 0) for worker in live_workers(db))
    return 2 * kind.batch * max(processes, 1)
