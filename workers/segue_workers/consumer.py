"""One Celery worker process: `python -m segue_workers.consumer WORKER DEVICE QUEUE...`."""

import gc
import io
import logging
import math
import os
import sys
import threading
import time
import warnings

from celery import signals
from celery.exceptions import SecurityWarning

from segue.audio.synthetic import synthetic_clip
from segue.core import storage
from segue.core.logs import configure_logging
from segue.core.outages import describe_outage
from segue.core.processes import follow_parent
from segue.core.settings import get_settings
from segue.jobs.broker import WORK_TASK, get_celery
from segue.jobs.kinds import QUEUES
from segue.jobs.running import stopping
from segue.library.analysis.model import get_model
from segue.server.wiring import wire
from segue_workers import runner

log = logging.getLogger("segue_workers")

LOOK_EVERY_S = 1
# Requests come first where the API shares the machine, but not by much: a job may hold the write lock.
BACKGROUND_NICENESS = 4


def main(worker: str, device: str, *queue_names: str) -> None:
    configure_logging()
    wire()
    queues = [queue for queue in QUEUES if queue in queue_names]
    working, worked_at = threading.Lock(), time.monotonic()
    if "interactive" not in queues:
        os.nice(BACKGROUND_NICENESS)

    def work() -> None:
        nonlocal worked_at
        with working:
            try:
                if runner.work(worker, queues, device):
                    worked_at = time.monotonic()
            except Exception as error:
                outage = describe_outage(error)
                log.error(outage or "Could not look for jobs", exc_info=not outage)

    def look_unasked() -> None:
        """For jobs whose delay has ended, or whose message was lost: no fault of the broker's stops one."""
        work()
        while not stopping.wait(LOOK_EVERY_S):
            work()
            if time.monotonic() > worked_at + (get_settings().worker_idle_s or math.inf):
                leave_once_idle()

    def leave_once_idle() -> None:
        # Celery would take seconds more, to look after messages that do not matter here.
        stopping.set()
        with working:
            os._exit(0)

    celery = get_celery()
    celery.task(work, name=WORK_TASK)
    signals.setup_logging.connect(lambda **_: configure_logging(), weak=False)
    signals.worker_shutting_down.connect(
        lambda **_: threading.Thread(target=leave_once_idle).start(), weak=False
    )
    # It warns root of what a pickled message could do; only JSON is accepted.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    # Bulk jobs make millions of short-lived tuples, which the collector would keep stopping to look at.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    follow_parent()
    storage.keep_temporary_files_in_scratch()
    if "interactive" in queues:
        # Loads the network and the decoder now, rather than while the first caller waits.
        get_model().analyse(io.BytesIO(synthetic_clip(0, 0, seconds=1)))
    threading.Thread(target=look_unasked, name="look-unasked", daemon=True).start()
    # The solo pool never forks, which neither SQLite's locks, ONNX Runtime nor CUDA would survive.
    # The supervisor provides the several processes instead.
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    celery.Worker(queues=queues, pool="solo", concurrency=1, quiet=True, **alone).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
