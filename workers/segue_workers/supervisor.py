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
from contextlib import suppress

from sqlalchemy import ColumnElement, Connection, delete, select

from segue.core.outages import OUTAGE_ERRORS, describe_outage
from segue.core.processes import GRACE_S, stop_all, stop_signal
from segue.core.settings import get_settings
from segue.db.counting import count
from segue.db.driver import Prepared
from segue.db.holds import WritesHeld
from segue.db.tables import Record
from segue.db.transactions import reading, writing
from segue.db.upserts import upsert_row
from segue.jobs import events, service
from segue.jobs.kinds import Queue, Schedule
from segue.jobs.tables import is_ready, jobs, workers
from segue.jobs.wakeup import LEASE_S, holds_lease
from segue.server.wiring import SCHEDULES
from segue_workers.runner import KILLED, first_with_work, record_crash
from segue_workers.slots import Slot

log = logging.getLogger(__name__)

TICK_S = 1
RENEW_S = LEASE_S / 4
# All that an idle worker asks, four times a second.
any_ready = Prepared(lambda _: select(jobs.c.id).where(is_ready()).limit(1))

Process = subprocess.Popen[bytes]


class Supervisor:
    def __init__(self, name: str, queues: Sequence[Queue], device: str) -> None:
        self.name, self.device = name, device
        background = [queue for queue in queues if queue != "interactive"]
        # Someone is waiting for each interactive job, so those have a process to themselves.
        plan: list[Sequence[Queue]] = [["interactive"]] if "interactive" in queues else []
        plan += [background] * get_settings().worker_processes if background else []
        self.slots = [Slot(name, device, taken) for taken in plan]
        self.children = [slot.child for slot in self.slots]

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
        while not stop.wait(0.25):
            for slot in self.slots:
                slot.keep_alive()
            # The schedules log an outage. Here it only means that no job can be claimed.
            with suppress(*OUTAGE_ERRORS):
                self._wake_for_waiting_jobs()
        stop_all(self.children, GRACE_S - 3)
        with writing(despite_hold=True) as db:
            service.requeue(db, self._holds())
            db.execute(delete(workers).where(workers.c.name == self.name))

    def _wake_for_waiting_jobs(self) -> None:
        resting = {tuple(slot.queues): slot for slot in reversed(self.slots) if slot.is_resting()}
        if not resting:
            return
        with reading() as db:
            if not any_ready(db):
                return
        for queues, slot in resting.items():
            if first_with_work(queues, self.device):
                with reading() as db:
                    busy = set(db.scalars(select(jobs.c.pid).where(self._holds())))
                alike = (other for other in self.slots if other.queues == slot.queues)
                awake = {other.child.process.pid for other in alike if not other.is_resting()}
                if awake <= busy:
                    slot.wake(alone=not awake)

    def _holds(self) -> ColumnElement[bool]:
        return (jobs.c.state == "running") & (jobs.c.worker == self.name)

    def _renew_lease(self, _memory: None) -> None:
        slots = Counter(queue for slot in self.slots for queue in slot.queues)
        with writing(despite_hold=True) as db:
            row = {"name": self.name, "slots": slots, "device": self.device, "seen_at": time.time()}
            upsert_row(db, workers, row, update=list(row))
            db.execute(delete(workers).where(~holds_lease()))
            held = select(jobs.c.id).where(self._holds())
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
