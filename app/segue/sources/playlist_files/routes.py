import os
from pathlib import Path
from typing import Annotated, Self

from fastapi import Response
from pydantic import AfterValidator, Field, StringConstraints, model_validator

from segue.db.transactions import writing
from segue.http.fields import Body, Id, example
from segue.http.guard import make_router
from segue.http.jobs import JobReply, accepted
from segue.library.listeners.service import ensure_users
from segue.sources.connections.service import save_connection, start_job
from segue.sources.playlist_files.folder import check_permitted
from segue.sources.playlist_files.jobs import FOLDER

router = make_router("Connections")


def _resolved(folder: str) -> str:
    """As scans store the paths of files."""
    if not Path(folder).is_absolute():
        raise ValueError("Give the folder's whole path")
    return os.path.realpath(folder)


PathText = Annotated[str, StringConstraints(max_length=4000, pattern=r"^[^\x00-\x1f\x7f]*$")]
Folder = Annotated[PathText, AfterValidator(_resolved)]


class PlaylistFolder(Body):
    model_config = example({"folder": "/var/lib/mpd/playlists", "relative_to": "/srv/music"})

    folder: Folder = Field(description="One that `segue connect playlists` has permitted.")
    relative_to: Folder | None = Field(None, description="Write songs' paths relative to this folder.")
    prefixes: dict[Folder, PathText] = Field(
        {}, max_length=50, description="For a folder of Segue's, the path by which the player knows it."
    )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.relative_to and self.prefixes:
            raise ValueError("Give `relative_to` or `prefixes`, not both")
        return self


@router.put("/users/{user}/connections/playlists", status_code=202)
def connect_folder(user: Id, body: PlaylistFolder, response: Response) -> JobReply:
    """Keep each of the listener's mixes in this folder as an `.m3u` file."""
    check_permitted(Path(body.folder))
    options = body.model_dump(exclude={"folder"})
    with writing() as db:
        user_key = ensure_users(db, [user])[user]
        save_connection(
            db,
            user_key,
            FOLDER.name,
            url=body.folder,
            username=None,
            credential={},
            trusted=True,
            options=options,
        )
        return accepted(start_job(db, user_key, FOLDER.name, asked=True), response)
