"""Catching a job half way."""

import polars as pl
from sqlalchemy import select

from segue.jobs.tables import jobs
from tests.harness.servers import eventually
from tests.harness.service import ok

ROWS = 200_000


def table(plays):
    index = pl.int_range(ROWS)
    return pl.select(user=index % 3001, song=index % 499, plays=plays).write_csv()


def under_way(service, response):
    """The job, once it has written something."""
    job = select(jobs).where(jobs.c.id == ok(response)["id"], jobs.c.done > 0)
    return eventually(lambda: service.sql(job))[0]


def kill_worker(service, job):
    [worker] = [process for process in service.processes() if process.pid == job.pid]
    worker.kill()
