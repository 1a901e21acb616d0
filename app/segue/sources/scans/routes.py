import os
from typing import Annotated

from fastapi import Response
from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy import func, select

from segue.core.errors import Conflict
from segue.db.transactions import reading, writing
from segue.http.fields import Body, example
from segue.http.guard import make_router
from segue.http.jobs import JobReply, accepted
from segue.http.paging import Page
from segue.sources.scans.folders import is_under, music_folders, permitted_folder, shown
from segue.sources.scans.jobs import request_scan
from segue.sources.scans.tables import files

router = make_router("Audio")


class ScanRequest(Body):
    model_config = example({"path": "/srv/music/New"})

    path: Annotated[str, StringConstraints(max_length=4096, pattern=r"^[^\x00]+$")] | None = Field(
        None, description="A music folder, or a folder inside one. Default: all of them."
    )


class Folder(BaseModel):
    model_config = example({"path": "/srv/music", "available": True, "files": 12000})

    path: str
    available: bool = Field(description="It is there, on the machine that answered.")
    files: int = Field(description="The audio files that the last scan found in it.")


@router.get("/folders")
def list_folders() -> Page[Folder]:
    """The music folders. Only the operator can add one, on the service's machine."""
    present = select(files.c.volume, func.count()).where(files.c.state == "present").group_by(files.c.volume)
    with reading() as db:
        volumes = db.execute(present).all()
    return Page(
        items=[
            Folder(
                path=shown(folder),
                available=os.access(folder, os.R_OK),
                files=sum(count for volume, count in volumes if is_under(volume, os.fsencode(folder))),
            )
            for folder in music_folders()
        ]
    )


@router.post("/scans", status_code=202)
def start_scan(response: Response, request: ScanRequest | None = None) -> JobReply:
    """Read what has changed in the music folders, and analyse the new songs. A schedule does this too."""
    folders = music_folders()
    only = permitted_folder(request.path, folders) if request and request.path else None
    if not folders:
        raise Conflict("There is no music folder. Add one on the service's machine with `segue scan DIR`.")
    with writing() as db:
        return accepted(request_scan(db, folders, only), response)
