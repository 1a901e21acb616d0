"""For long jobs that queue their children a wave at a time.

Queues are served in order, so a whole catalogue queued at once would hold up every upload behind it. Waves
also let the parent report progress, and leave little to undo when it is cancelled.
"""

from sqlalchemy import Connection

from app.db.connections import reading
from app.jobs.bell import live_workers
from app.jobs.kinds import Kind
from app.jobs.running import ChildrenOpen, Job, Later
from app.jobs.service import any_open
from app.jobs.tables import jobs


def wait_for_turn(job: Job) -> None:
    """Return only once earlier jobs of this kind, and this job's last wave, have ended."""
    with reading() as db:
        if any_open(db, jobs.c.queue == job.kind.queue, jobs.c.kind == job.kind.name, jobs.c.id < job.id):
            raise Later(1)
        if any_open(db, jobs.c.parent == job.id):
            raise ChildrenOpen


def wave_size(db: Connection, kind: Kind) -> int:
    """Enough jobs of this kind to give every process that runs them two batches."""
    processes: int = sum(worker.slots.get(kind.queue, 0) for worker in live_workers(db))
    return 2 * kind.batch * max(processes, 1)
