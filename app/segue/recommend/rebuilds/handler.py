import time
from typing import Any

from sqlalchemy import update

from segue.db.tables import state
from segue.jobs.running import Job
from segue.jobs.service import enqueue
from segue.recommend.lists.jobs import SNAPSHOT
from segue.recommend.profiles.jobs import REBUILD_PROFILES
from segue.recommend.rebuilds.jobs import data_revision, measure_data


def rebuild(job: Job) -> dict[str, Any]:
    """Profiles and the snapshot, side by side. Naming listeners or a method leaves the snapshot alone."""
    if job.checkpoint is None:
        profiles = {"users": None, "method": None, "force": "users" in job.params} | job.params
        with job.chunk() as db:
            parts = [enqueue(db, REBUILD_PROFILES, profiles, parent=job.id).id]
            if not job.params:
                db.execute(update(state).values(rebuilt_revision=data_revision))
                parts.append(enqueue(db, SNAPSHOT, parent=job.id).id)
            job.checkpoint = {"started": time.time(), "parts": parts, "data": measure_data(db)}
            job.total = len(parts)
    parts = job.wait_for_parts(job.checkpoint["parts"][0])
    seconds = round(max(time.time() - job.checkpoint["started"], 0), 2)
    return {
        "seconds": seconds,
        **{part.kind: part.result for part in parts},
        "data": job.checkpoint.get("data"),
    }
