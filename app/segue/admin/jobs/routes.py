from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import Response
from sqlalchemy import Connection, Table, select

from segue.core.errors import Forbidden
from segue.db.dialect import among
from segue.db.tables import Record, songs, users
from segue.db.transactions import reading, writing
from segue.http.callers import Caller
from segue.http.fields import Name, RowId
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.jobs import JobReply, JobState, accepted
from segue.http.paging import Page, Paging
from segue.jobs import service
from segue.jobs.kinds import KINDS
from segue.jobs.tables import jobs

router = make_router("Jobs")


@router.get("/jobs")
@allow("read", listeners=True)
def list_jobs(
    caller: CurrentCaller, paging: Paging, state: JobState | None = None, kind: Name | None = None
) -> Page[JobReply]:
    """Newest first. A listener's key sees only that listener's jobs."""
    query = select(jobs)
    if state:
        query = query.where(jobs.c.state.in_([state, "waiting"] if state == "running" else [state]))
    if kind:
        query = query.where(jobs.c.kind == kind)
    if caller.user_key:
        query = query.where(jobs.c.user_key == caller.user_key)
    with reading() as db:
        rows, cursor = paging.read(db, query, jobs.c.id, newest_first=True)
        return Page(items=_describe(db, caller, rows), next_cursor=cursor)


@router.get("/jobs/{job}")
@allow("read", listeners=True)
def get_job(job: Annotated[int, RowId], caller: CurrentCaller) -> JobReply:
    with reading() as db:
        return _describe(db, caller, [service.get_job(db, job, user_key=caller.user_key)])[0]


@router.delete("/jobs/{job}")
@allow("write", listeners=True)
def cancel_job(job: Annotated[int, RowId], caller: CurrentCaller) -> JobReply:
    """Stop a job. What it has already stored stays."""
    with writing(despite_hold=True) as db:
        service.cancel(db, _to_change(db, job, caller))
        return JobReply.of(service.get_job(db, job))


@router.post("/jobs/{job}/retry", status_code=202)
@allow("write", listeners=True)
def retry_job(job: Annotated[int, RowId], caller: CurrentCaller, response: Response) -> JobReply:
    """Run a failed or cancelled job again, from its start."""
    with writing() as db:
        service.retry(db, _to_change(db, job, caller))
        return accepted(service.get_job(db, job), response)


def _is_beyond(caller: Caller, job: Record) -> bool:
    kind = KINDS.get(job.kind)
    return bool(kind and kind.for_admins and not caller.has("admin"))


def _describe(db: Connection, caller: Caller, rows: Sequence[Record]) -> list[JobReply]:
    song_ids = _ids(db, songs, [job.params.get("song") for job in rows])
    user_ids = _ids(db, users, [job.user_key for job in rows])
    replies = []
    for job in rows:
        reply = JobReply.of(job)
        reply.song = song_ids.get(job.params.get("song"))
        reply.user = user_ids.get(job.user_key) or job.params.get("user")
        if job.state == "waiting":
            reply.error = service.what_parts_wait_out(db, job.id)
        replies.append(_numbers_only(reply) if _is_beyond(caller, job) else reply)
    return replies


def _ids(db: Connection, table: Table, keys: list[Any]) -> dict[int, str]:
    named = among(db, table.c.key, [key for key in keys if isinstance(key, int)])
    return dict(db.execute(select(table.c.key, table.c.id).where(named)).all())


def _numbers_only(reply: JobReply) -> JobReply:
    """What others see of an admin's job, whose words can name the server's paths."""
    result = reply.result and {
        name: [] if isinstance(value, list) else value
        for name, value in reply.result.items()
        if isinstance(value, int | float | list)
    }
    error = reply.error and "Only an admin key can read the reason."
    return reply.model_copy(update={"file": None, "result": result, "error": error})


def _to_change(db: Connection, job_id: int, caller: Caller) -> Record:
    job = service.get_job(db, job_id, user_key=caller.user_key)
    if _is_beyond(caller, job):
        raise Forbidden(f"Only an admin key can cancel or retry a job of the kind {job.kind}.")
    return job
