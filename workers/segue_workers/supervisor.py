"""A worker: Celery processes, and the heartbeat that holds the lease on their jobs.

The heartbeat comes from here because a process that is deep in a decoder or a solver cannot send one.
"""

import logging
import signal
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, delete, select

from segue.core.outages import describe_outage
from segue.core.processes import GRACE_S, Child, stop_all, stop_signal
from segue.core.settings import get_settings
from segue.db.counting import count
from segue.db.dialect import upsert_row
from segue.db.holds import WritesHeld
from segue.db.tables import Record
from segue.db.transactions import reading, writing
from segue.jobs import events, service
from segue.jobs.kinds import Queue, Schedule
from segue.jobs.tables import jobs, workers
from segue.jobs.wakeup import LEASE_S, holds_lease
from segue.server.wiring import SCHEDULES
from segue_workers.runner import KILLED, record_crash

log = logging.getLogger(__name__)

TICK_S = 1
RENEW_S = LEASE_S / 4
# There is a process for each core already; a thread for each core in each would only fight for them.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")

Process = subprocess.Popen[bytes]


class Supervisor:
    def __init__(self, name: str, queues: Sequence[Queue], device: str) -> None:
        self.name, self.device = name, device
        background = [queue for queue in queues if queue != "interactive"]
        # Someone is waiting for each interactive job, so those have a process to themselves.
        plan: list[Sequence[Queue]] = [["interactive"]] if "interactive" in queues else []
        plan += [background] * get_settings().worker_processes if background else []
        self.slots = Counter(queue for taken in plan for queue in taken)
        self.children = [
            Child("segue_workers.consumer", name, device, *taken, env=ONE_THREAD) for taken in plan
        ]

    def run(self) -> None:
        stop = stop_signal()
        for child in self.children:
            child.release()
        own = (
            Schedule("renew-lease", RENEW_S, self._renew_lease),
            Schedule("watch-jobs", TICK_S, self._watch_jobs),
        )
        for schedule in (*own, *SCHEDULES):
            threading.Thread(target=_repeat, args=(schedule, stop), daemon=True).start()
        while not stop.wait(0.2):
            for child in self.children:
                child.keep_alive()
        stop_all(self.children, GRACE_S - 3)
        with writing(despite_hold=True) as db:
            service.requeue(db, jobs.c.state == "running", jobs.c.worker == self.name)
            db.execute(delete(workers).where(workers.c.name == self.name))

    def _renew_lease(self, _memory: None) -> None:
        with writing(despite_hold=True) as db:
            row = {"name": self.name, "slots": self.slots, "device": self.device, "seen_at": time.time()}
            upsert_row(db, workers, row, update=list(row))
            db.execute(delete(workers).where(~holds_lease()))
            held = select(jobs.c.id).where(jobs.c.state == "running", jobs.c.worker == self.name)
            events.send("worker-heartbeat", hostname=self.name, freq=RENEW_S, active=count(db, held))

    def _watch_jobs(self, _memory: None) -> None:
        with reading() as db:
            any_stranded = any(self._stranded_jobs(db))

        if any_stranded:
            with writing(despite_hold=True) as db:
                for job, process in self._stranded_jobs(db):
                    _take_back(db, job, process)

    def _stranded_jobs(self, db: Connection) -> Iterator[tuple[Record, Process | None]]:
        """Running jobs that will never end, each with its process if that is one of ours."""
        running = db.execute(select(jobs).where(jobs.c.state == "running")).all()
        leased = set(db.scalars(select(workers.c.name)))
        known = (process for child in self.children for process in (child.previous, child.process) if process)
        processes = {process.pid: process for process in known}
        for job in running:
            if job.worker == self.name:
                process = processes.get(job.pid)
                if process is None or process.poll() is not None or job.stalls_at < time.monotonic():
                    yield job, process
            elif job.worker not in leased:
                yield job, None


def _take_back(db: Connection, job: Record, process: Process | None) -> None:
    if process is None or process.returncode == -signal.SIGKILL:
        record_crash(db, job, "its process was killed, perhaps for lack of memory", weight=KILLED)
    elif process.returncode is not None:
        record_crash(db, job, f"its process crashed, with status {process.returncode}")
    else:
        process.kill()
        record_crash(db, job, "it hung")


def _repeat(schedule: Schedule, stop: threading.Event) -> None:
    memory = None
    while not stop.is_set():
        try:
            memory = schedule.run(memory)
        except WritesHeld:
            pass
        except Exception as error:
            outage = describe_outage(error)
            log.error(outage or f"The schedule {schedule.name} failed", exc_info=not outage)
        stop.wait(schedule.every_s)
