import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any

from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, Field
from sqlalchemy import func, select

from segue.admin.operations.metrics import render_metrics
from segue.audio.model import read_model_info
from segue.core.errors import Unavailable
from segue.core.outages import DISK_FULL
from segue.core.settings import get_settings
from segue.core.units import MEGABYTE
from segue.db.counting import count
from segue.db.tables import songs, state, users
from segue.db.transactions import reading, was_just_full
from segue.http.fields import example
from segue.http.guard import allow, make_router
from segue.jobs.service import is_open
from segue.jobs.tables import jobs
from segue.jobs.wakeup import live_workers

router = make_router("Operations")

# Threads of its own, since every other one may be waiting for a lock.
_prober = ThreadPoolExecutor(4, thread_name_prefix="readyz")


class Health(BaseModel):
    status: str = "ok"


class Status(BaseModel):
    model_config = example(
        {
            **{"songs": 155, "users": 990, "plays": 4590, "analysed": 155, "jobs_open": 0, "workers": 1},
            **{"model": "resnet-1a2b", "labels": ["blues", "jazz"], "device": "cpu", "snapshot": None},
        }
    )

    songs: int
    users: int
    plays: int
    analysed: int
    jobs_open: int
    workers: int
    model: str
    labels: list[str]
    device: str | None = Field(description="Where workers run the network; null when none is alive.")
    snapshot: dict[str, Any] | None = Field(description="The ranking snapshot, with its held-out score.")


@router.get("/healthz")
@allow("public")
async def alive() -> Health:
    return Health()


@router.get("/readyz")
@allow("public")
async def ready() -> Health:
    """503, with the reason, while the database is away or the disk is full. It ignores the broker."""
    await asyncio.get_running_loop().run_in_executor(_prober, _probe)
    return Health()


def _probe() -> None:
    if was_just_full() or shutil.disk_usage(get_settings().data_dir).free < MEGABYTE:
        raise Unavailable(DISK_FULL)
    with reading() as db:
        db.execute(select(state.c.id)).one()


@router.get("/status")
@allow("read")
def status() -> Status:
    model = read_model_info(get_settings().model)
    catalogue = select(
        func.count().label("songs"), func.count().filter(songs.c.analysis == "done").label("analysed")
    ).where(~songs.c.deleted)
    audience = select(func.count().label("users"), func.coalesce(func.sum(users.c.plays), 0).label("plays"))
    with reading() as db:
        # Jobs first: whoever sees none open must also see all that they did.
        facts = {"jobs_open": count(db, select(jobs.c.id).where(is_open))}
        facts |= db.execute(catalogue).one()._asdict() | db.execute(audience).one()._asdict()
        devices = [worker.device for worker in live_workers(db)]
        snapshot = db.scalar(select(state.c.snapshot_info))
    if snapshot:
        snapshot["built_at"] = datetime.fromtimestamp(snapshot["built_at"], UTC)
    device = "cuda" if "cuda" in devices else next(iter(devices), None)
    running = {"workers": len(devices), "model": model.name, "labels": model.labels, "device": device}
    return Status.model_validate({**facts, **running, "snapshot": snapshot})


@router.get("/metrics", response_class=PlainTextResponse)
@allow("read")
def metrics() -> PlainTextResponse:
    return PlainTextResponse(render_metrics(), media_type=CONTENT_TYPE_LATEST)
