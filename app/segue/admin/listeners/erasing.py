"""Erasing a listener."""

from sqlalchemy import Connection, delete, select

from segue.admin.tables import TABLES
from segue.db.tables import users
from segue.jobs.service import cancel, enqueue, is_open
from segue.jobs.tables import jobs
from segue.library.listeners.jobs import REFRESH_PLAYED
from segue.library.listeners.service import note_listeners_changed


def erase_user(db: Connection, key: int) -> None:
    for job in db.execute(select(jobs).where(jobs.c.user_key == key, is_open)).all():
        cancel(db, job)
    for table in TABLES:
        if table.info["personal"]:
            db.execute(delete(table).where(table.c.user_key == key))
    db.execute(delete(users).where(users.c.key == key))
    note_listeners_changed(db)
    enqueue(db, REFRESH_PLAYED, once=True)
