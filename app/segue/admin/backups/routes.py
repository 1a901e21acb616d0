from contextlib import ExitStack
from typing import Annotated

from fastapi import Response, UploadFile
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from segue.admin.backups.jobs import EXPORT, RESTORE, archive_name
from segue.core import storage
from segue.core.errors import NotFound
from segue.db.transactions import reading, writing
from segue.http.fields import RowId
from segue.http.guard import allow, make_router
from segue.http.jobs import JobReply, accepted
from segue.http.uploads import storing
from segue.jobs.service import enqueue, get_job

router = make_router("Backups")

# A backup holds every upload, so no smaller limit would let every backup back in.
MAX_BACKUP_BYTES = 1 << 40


@router.post("/exports", status_code=202)
def start_export(response: Response) -> JobReply:
    """Write everything, as it is at one moment, to a zip. The job's result has the `url` to fetch it from."""
    with writing() as db:
        return accepted(enqueue(db, EXPORT), response)


@router.get(
    "/exports/{job}", response_class=FileResponse, responses={200: {"content": {"application/zip": {}}}}
)
def download_export(job: Annotated[int, RowId]) -> FileResponse:
    absent = NotFound(f"There is no export {job}. One is kept for an hour after its job has succeeded.")
    with reading() as db:
        if get_job(db, job).state != "succeeded":
            raise absent
    opened = ExitStack()
    try:
        path = opened.enter_context(storage.local_path(archive_name(job)))
        size = path.stat()
    except FileNotFoundError:
        raise absent from None
    return FileResponse(
        path,
        media_type="application/zip",
        filename="segue-backup.zip",
        stat_result=size,
        background=BackgroundTask(opened.close),
    )


@router.delete("/exports/{job}", status_code=204)
def remove_export(job: Annotated[int, RowId]) -> None:
    """Remove the service's copy now, rather than in an hour or two."""
    storage.remove(archive_name(job))


@router.post("/imports/backup", status_code=202)
@allow("admin", max_body=MAX_BACKUP_BYTES)
def import_backup(file: UploadFile, response: Response) -> JobReply:
    """Restore an export into a service that has no other songs or listeners, and rebuild."""
    with storing(file) as (db, name):
        return accepted(enqueue(db, RESTORE, file=name), response)
