import time
from typing import Any

from sqlalchemy import Connection, update

from app.db.tables import Record, state
from app.jobs.running import Job
from app.jobs.service import enqueue
from app.profiles.jobs import REBUILD_PROFILES
from app.rebuilds.jobs import data_revision
from app.recommendations.jobs import SNAPSHOT


def rebuild(job: Job) -> dict[str, Any]:
    """Profiles and the snapshot, side by side. Naming listeners or a method leaves the snapshot alone."""
    if job.checkpoint is None:
        profiles = {"users": None, "method": None, "force": "users" in job.params} | job.params
        with job.chunk() as db:
            parts = [enqueue(db, REBUILD_PROFILES, profiles, parent=job.id).id]
            if not job.params:
                db.execute(update(state).values(rebuilt_revision=data_revision))
                parts.append(enqueue(db, SNAPSHOT, parent=job.id).id)
            job.checkpoint, job.total = {"started": time.time(), "parts": parts}, len(parts)
    parts = job.wait_for_parts(job.checkpoint["parts"][0])
    seconds = round(time.time() - job.checkpoint["started"], 2)
    return {"seconds": seconds, **{part.kind: part.result for part in parts}}


def leave_due(db: Connection, job: Record) -> None:
    """A rebuild that failed is tried again unasked; one that was cancelled waits for new data."""
    if job.state == "failed" and not job.params:
        db.execute(update(state).values(rebuilt_revision=0))
