"""The job that follows an erasure. It ends once no file of the service holds anything of the listeners."""

import time
from typing import Any

from more_itertools import sliced
from sqlalchemy import Connection, delete, select, update

from segue.admin.listeners import traces
from segue.admin.listeners.erasing import remove_rows, uncatalogued_songs
from segue.core.units import HOUR_S
from segue.db.dialect import among
from segue.db.tables import plays, songs, users
from segue.db.transactions import reading
from segue.jobs.running import Job, Later
from segue.jobs.service import any_open, enqueue
from segue.jobs.tables import jobs
from segue.library.ingest.saving import forget_songs
from segue.library.listeners.played import refresh_played
from segue.recommend.lists.jobs import SNAPSHOT
from segue.sources.fetching.tables import clips
from segue.sources.imports.jobs import IMPORT_PLAYS

SONGS_PER_CHUNK = 100
# After a clean-up that took longer than this, the next one waits, so that they do not run back to back.
QUICK_S = 30
REST_PER_SECOND_WORKED = 4


def clean_up(job: Job) -> dict[str, Any]:
    job.wait_for_turn()
    if job.checkpoint is None:
        _wait_for_rest_and_imports(job)
        with job.chunk() as db:
            _erase_again(db, job)
            job.checkpoint = {"started": time.time(), "listeners": len(job.params["listeners"])}
    if "snapshot" not in job.checkpoint:
        removed = _remove_their_songs(job)
        with job.chunk() as db:
            running = select(jobs.c.id, jobs.c.attempt).where(jobs.c.state == "running", jobs.c.id != job.id)
            job.checkpoint |= {
                "songs": removed,
                # What began before now may hold the listeners' data.
                "earlier_jobs": [list(row) for row in db.execute(running)],
                "earlier_files": traces.list_files(),
                "snapshot": enqueue(db, SNAPSHOT, parent=job.id).id,
            }
    if job.params["listeners"]:
        job.wait_for_parts(job.checkpoint["snapshot"])
        _wait_for_earlier_jobs(job)
        traces.remove_files(job.checkpoint["earlier_files"], job.checkpoint["earlier_jobs"])
        traces.redact_jobs(job, [erased["id"] for erased in job.params["listeners"]], job.checkpoint["songs"])
        with job.chunk() as db:
            _save_params(db, job, [])
    traces.compact_database()
    seconds = round(time.time() - job.checkpoint["started"], 2)
    return {
        "listeners": job.checkpoint["listeners"],
        "songs": len(job.checkpoint["songs"]),
        "seconds": seconds,
    }


def _wait_for_rest_and_imports(job: Job) -> None:
    last_import = max((erased["after_import"] or 0 for erased in job.params["listeners"]), default=0)
    done = select(jobs).where(jobs.c.state == "succeeded", jobs.c.kind == job.kind.name)
    with reading() as db:
        if any_open(db, jobs.c.kind == IMPORT_PLAYS.name, jobs.c.id <= last_import):
            raise Later(1)
        if last := db.execute(done.order_by(jobs.c.id.desc()).limit(1)).first():
            rest_s = min(REST_PER_SECOND_WORKED * (last.result["seconds"] - QUICK_S), HOUR_S)
            if 0 < (left_s := last.finished_at + rest_s - time.time()) <= rest_s:
                raise Later(left_s)


def _erase_again(db: Connection, job: Job) -> None:
    """Those whom an earlier import has brought back."""
    for erased in job.params["listeners"]:
        again = select(users).where(users.c.id == erased["id"])
        if erased["after_import"] and (user := db.execute(again).first()):
            erased["songs"] += uncatalogued_songs(db, user.key)
            remove_rows(db, user)
    _save_params(db, job, job.params["listeners"])


def _save_params(db: Connection, job: Job, listeners: list[dict[str, Any]]) -> None:
    db.execute(update(jobs).where(jobs.c.id == job.id).values(params={"listeners": listeners}))


def _remove_their_songs(job: Job) -> list[int]:
    """Those that nobody else has played or rated. Returns their keys."""
    refresh_played(job)
    theirs = {key for erased in job.params["listeners"] for key in erased["songs"]}
    if not theirs:
        return []
    with reading() as db:
        shared = select(plays.c.song_key).distinct().where(among(db, plays.c.song_key, theirs))
        private = sorted(theirs - set(db.scalars(shared)))
        ids = set(db.scalars(select(songs.c.id).where(among(db, songs.c.key, private))))
    traces.remove_from_mixes(job, ids)
    removed: list[int] = []
    for keys in sliced(private, SONGS_PER_CHUNK):
        with job.chunk() as db:
            # An import of plays finds its songs well before it stores their plays.
            if any_open(db, jobs.c.state == "running", jobs.c.kind == IMPORT_PLAYS.name):
                raise Later(1)
            unchanged = among(db, songs.c.key, keys), songs.c.origin != "catalogue", ~songs.c.played
            gone = db.scalars(select(songs.c.key).where(*unchanged)).all()
            forget_songs(db, gone)
            db.execute(delete(clips).where(among(db, clips.c.song_key, gone)))
        removed += gone
    return removed


def _wait_for_earlier_jobs(job: Job) -> None:
    with reading() as db:
        running = db.execute(select(jobs.c.id, jobs.c.attempt).where(jobs.c.state == "running")).all()
    if any(list(row) in job.checkpoint["earlier_jobs"] for row in running):
        raise Later(1)
