import time

from sqlalchemy import select

from app.connections.tables import connections
from app.db.connections import reading, writing
from app.jobs.kinds import Kind, Schedule


def _start_due_jobs(_memory: None) -> None:
    from app.connections.service import open_jobs, start_job

    due = select(connections.c.user_key, connections.c.kind).where(connections.c.due_at <= time.time())
    with reading() as db:
        if all(open_jobs(db, *connection) for connection in db.execute(due).all()):
            return
    with writing() as db:
        for connection in db.execute(due).all():
            if not open_jobs(db, *connection):
                start_job(db, *connection)


ON_FAILURE = "app.connections.service:note_failed_job"

SYNC = Kind("subsonic-sync", "app.subsonic.sync:sync", on_failure=ON_FAILURE)
RELAY = Kind("relay", "app.scrobbles.relay:relay", on_failure=ON_FAILURE)
START_DUE_JOBS = Schedule("start-due-connections", 2, _start_due_jobs)
