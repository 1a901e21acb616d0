import time

from sqlalchemy import select

from segue.db.transactions import reading, writing
from segue.jobs.kinds import Schedule
from segue.sources.connections.service import open_jobs, start_job
from segue.sources.connections.tables import connections


def _start_due_jobs(_memory: None) -> None:
    due = select(connections.c.user_key, connections.c.kind).where(connections.c.due_at <= time.time())
    with reading() as db:
        if all(open_jobs(db, *connection) for connection in db.execute(due).all()):
            return
    with writing() as db:
        for connection in db.execute(due).all():
            if not open_jobs(db, *connection):
                start_job(db, *connection)


START_DUE_JOBS = Schedule("start-due-connections", 2, _start_due_jobs)
