import time

from sqlalchemy import select

from segue.core.clock import SKEW_S
from segue.db.transactions import reading, writing
from segue.jobs.kinds import Schedule
from segue.sources.connections.service import open_jobs, start_job
from segue.sources.connections.tables import connections


def _start_due_jobs(_memory: None) -> None:
    now = time.time()
    clock_went_back = connections.c.due_at.is_not(None) & (connections.c.updated_at > now + SKEW_S)
    due = select(connections.c.user_key, connections.c.kind)
    due = due.where((connections.c.due_at <= now) | clock_went_back)
    with reading() as db:
        if all(open_jobs(db, *connection) for connection in db.execute(due).all()):
            return
    with writing() as db:
        for connection in db.execute(due).all():
            if not open_jobs(db, *connection):
                start_job(db, *connection)


START_DUE_JOBS = Schedule("start-due-connections", 2, _start_due_jobs)
