"""A worker's slots. The process in each ends while there is nothing to do, which gives its memory back."""

import math
import time
from collections.abc import Sequence

from segue.core.processes import Child
from segue.core.settings import get_settings
from segue.jobs.kinds import Queue

# There is a process for each core already; a thread for each core in each would only fight for them.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
# The default on one machine. With Redis, the machines are there for Segue and the processes stay.
IDLE_S = 45
# Starting takes seconds of CPU. If the last process of its kind is soon needed again, as for each scrobble,
# it waits this many times as long.
LONGER = 10


class Slot:
    def __init__(self, worker: str, device: str, queues: Sequence[Queue]) -> None:
        self.queues, settings = queues, get_settings()
        self._idle_s = settings.worker_idle_s or (math.inf if settings.broker_url else IDLE_S)
        self._rested_at: float | None = None
        env = ONE_THREAD | {"SEGUE_WORKER_IDLE_S": str(self._idle_s)}
        self.child = Child("segue_workers.consumer", worker, device, *queues, env=env)

    def is_resting(self) -> bool:
        return self._rested_at is not None

    def keep_alive(self) -> None:
        if self.child.process.poll() != 0:
            self.child.keep_alive()
        elif self._rested_at is None:
            self._rested_at = time.monotonic()

    def wake(self, *, alone: bool) -> None:
        soon = alone and time.monotonic() < (self._rested_at or 0) + LONGER * self._idle_s
        self.child.env["SEGUE_WORKER_IDLE_S"] = str(self._idle_s * (LONGER if soon else 1))
        self.child.start_again()
        self._rested_at = None
