"""Having a worker classify a clip while its caller waits."""

import asyncio
import time
from typing import Any

from fastapi import UploadFile
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import delete

from segue.core.errors import Invalid, Unavailable
from segue.db.tables import Record
from segue.db.transactions import reading, writing
from segue.http.uploads import storing
from segue.jobs.service import OPEN, cancel, enqueue, get_job
from segue.jobs.tables import jobs
from segue.jobs.wakeup import live_workers
from segue.library.analysis.jobs import CLASSIFY

PICK_UP_S = 30  # An idle worker's process has to start again.
ANSWER_S = 120
NO_WORKER = "No worker is taking clips. Start one with `segue worker`."


async def classify_upload(file: UploadFile, *, spectrogram: bool) -> dict[str, Any]:
    """The job's result. The job and its file are removed however it ends."""
    job = await run_in_threadpool(_submit, file, spectrogram)
    try:
        job = await _ending(job)
    finally:
        await asyncio.shield(run_in_threadpool(_forget, job))
    if job.state != "succeeded":
        raise Invalid(job.error or "The job was cancelled.")
    return dict(job.result)


def _submit(file: UploadFile, spectrogram: bool) -> Record:
    with reading() as db:
        if not any(CLASSIFY.queue in worker.slots for worker in live_workers(db)):
            raise Unavailable(NO_WORKER)
    with storing(file) as (db, name):
        return enqueue(db, CLASSIFY, {"spectrogram": spectrogram}, file=name)


async def _ending(job: Record) -> Record:
    started = time.monotonic()
    while job.state in OPEN:
        waited = time.monotonic() - started
        if waited > (ANSWER_S if job.attempt else PICK_UP_S):
            raise Unavailable(job.error or NO_WORKER)
        await asyncio.sleep(0.005 + waited / 20)
        job = await run_in_threadpool(_reread, job)
    return job


def _reread(job: Record) -> Record:
    with reading() as db:
        return get_job(db, job.id)


def _forget(job: Record) -> None:
    with writing(despite_hold=True) as db:
        if (job := get_job(db, job.id)).state in OPEN:
            cancel(db, job)
        db.execute(delete(jobs).where(jobs.c.id == job.id))
