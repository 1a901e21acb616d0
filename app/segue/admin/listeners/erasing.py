"""Erasing a listener from the tables, and queueing the job that clears what is left elsewhere."""

from sqlalchemy import Connection, delete, func, select, update

from segue.admin.listeners.jobs import CLEAN_UP
from segue.admin.tables import TABLES
from segue.db.tables import Record, plays, songs, users
from segue.jobs.service import OPEN, cancel, enqueue, is_open
from segue.jobs.tables import jobs
from segue.library.listeners.service import note_listeners_changed
from segue.recommend.mixes.service import drop_mixes_with
from segue.sources.imports.jobs import IMPORT_HISTORY, IMPORT_PLAYS

PERSONAL_TABLES = [table for table in TABLES if table.info["personal"]]


def erase_user(db: Connection, user: Record) -> Record:
    """Returns the clean-up job. One that has yet to start serves all who are erased until it does."""
    erased = {"id": user.id, "songs": uncatalogued_songs(db, user.key)}
    # A table of plays that was sent earlier may be about to bring them back.
    erased["after_import"] = db.scalar(
        select(func.max(jobs.c.id)).where(is_open, jobs.c.kind == IMPORT_PLAYS.name)
    )
    remove_rows(db, user)
    unstarted = jobs.c.kind == CLEAN_UP.name, jobs.c.state == "queued", jobs.c.checkpoint.is_(None)
    if job := db.execute(select(jobs).where(*unstarted).order_by(jobs.c.id.desc()).limit(1)).first():
        params = {"listeners": [*job.params["listeners"], erased]}
        db.execute(update(jobs).where(jobs.c.id == job.id).values(params=params))
        return job
    return enqueue(db, CLEAN_UP, {"listeners": [erased]})


def uncatalogued_songs(db: Connection, user_key: int) -> list[int]:
    """The keys of the listener's songs that only plays or histories have made."""
    theirs = select(songs.c.key).join(plays, plays.c.song_key == songs.c.key)
    return list(db.scalars(theirs.where(plays.c.user_key == user_key, songs.c.origin != "catalogue")))


def remove_rows(db: Connection, user: Record) -> None:
    for job in jobs_of(db, user):
        if job.state in OPEN:
            cancel(db, job)
        db.execute(delete(jobs).where(jobs.c.id == job.id))
    drop_mixes_with(db, user.id)
    for table in PERSONAL_TABLES:
        db.execute(delete(table).where(table.c.user_key == user.key))
    db.execute(delete(users).where(users.c.key == user.key))
    note_listeners_changed(db)


def jobs_of(db: Connection, user: Record) -> list[Record]:
    """A history that was sent before its listener existed names them only by id."""
    unowned = select(jobs).where(jobs.c.kind == IMPORT_HISTORY.name, jobs.c.user_key.is_(None))
    by_id = [job for job in db.execute(unowned) if job.params["user"] == user.id]
    return [*db.execute(select(jobs).where(jobs.c.user_key == user.key)), *by_id]
