"""A worker: Celery processes, and the heartbeat that holds the lease on their jobs.

The heartbeat comes from here because a process that is deep in a decoder or a solver cannot send one.
"""

import logging
import shutil
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence

from sqlalchemy import Connection, delete, select

from app.db.connections import reading, writing
from app.db.dialect import upsert_row
from app.jobs import service
from app.jobs.bell import LEASE_S, ring_soon
from app.jobs.kinds import QUEUES, Queue
from app.jobs.tables import jobs, workers
from app.outages import describe_outage
from app.processes import GRACE_S, Child, stop_all, stop_signal
from app.settings import get_settings
from workers.runner import KILLED, record_crash
from workers.scheduler import run_due_schedules

log = logging.getLogger(__name__)

TICK_S = 1
SCRATCH_KEPT_S = 24 * 3600
# There is a process for each core already; a thread for each core in each would only fight for them.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class Supervisor:
    def __init__(self, name: str, queues: Sequence[Queue], device: str) -> None:
        self.name, self.device = name, device
        background = [queue for queue in queues if queue != "interactive"]
        # Someone is waiting for each interactive job, so those have a process to themselves.
        plan: list[Sequence[Queue]] = [["interactive"]] if "interactive" in queues else []
        plan += [background] * get_settings().worker_processes if background else []
        self.slots = Counter(queue for taken in plan for queue in taken)
        self.children = [Child("workers.consumer", name, *taken, env=ONE_THREAD) for taken in plan]

    def run(self) -> None:
        stop = stop_signal()
        for child in self.children:
            child.release()
        for step, every_s in ((self._beat, TICK_S), (run_due_schedules, TICK_S), (_sweep_scratch, 3600)):
            threading.Thread(target=_repeat, args=(step, every_s, stop), daemon=True).start()
        while not stop.wait(0.2):
            for child in self.children:
                child.keep_alive()
        stop_all(self.children, GRACE_S - 3)
        with writing() as db:
            service.requeue(db, jobs.c.state == "running", jobs.c.worker == self.name)
            db.execute(delete(workers).where(workers.c.name == self.name))

    def _beat(self) -> None:
        with writing() as db:
            row = {"name": self.name, "slots": self.slots, "device": self.device, "seen_at": time.time()}
            upsert_row(db, workers, row, update=list(row))
            db.execute(delete(workers).where(workers.c.seen_at < time.time() - LEASE_S))
            self._recover_jobs(db)
        with reading() as db:
            ready = select(jobs.c.id).where(jobs.c.state == "queued", jobs.c.run_after <= time.time())
            for queue in QUEUES:
                if queue in self.slots and db.scalar(ready.where(jobs.c.queue == queue).limit(1)):
                    ring_soon(queue)

    def _recover_jobs(self, db: Connection) -> None:
        known = (process for child in self.children for process in (child.previous, child.process) if process)
        processes = {process.pid: process for process in known}
        leased = set(db.scalars(select(workers.c.name)))
        for job in db.execute(select(jobs).where(jobs.c.state == "running")).all():
            if job.worker != self.name and job.worker in leased:
                continue
            process = processes.get(job.pid) if job.worker == self.name else None
            if process is None or process.poll() == -signal.SIGKILL:
                record_crash(db, job, "its process was killed, perhaps for lack of memory", weight=KILLED)
            elif process.returncode is not None:
                record_crash(db, job, f"its process crashed, with status {process.returncode}")
            elif job.stalls_at < time.time():
                process.kill()
                record_crash(db, job, "it hung")


def _sweep_scratch() -> None:
    for folder in get_settings().folder("scratch").iterdir():
        if folder.stat().st_mtime < time.time() - SCRATCH_KEPT_S:
            shutil.rmtree(folder, ignore_errors=True)


def _repeat(step: Callable[[], None], every_s: float, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            step()
        except Exception as error:
            outage = describe_outage(error)
            log.error(outage or "The worker's upkeep failed", exc_info=not outage)
        stop.wait(every_s)
