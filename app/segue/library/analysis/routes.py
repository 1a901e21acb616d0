from contextlib import ExitStack
from typing import Annotated

import filetype
from fastapi import Query, Request, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from segue.core.errors import Forbidden, NotFound
from segue.core.settings import get_settings
from segue.core.units import MEGABYTE
from segue.core.values import name_from_tag
from segue.db.tables import Record
from segue.db.transactions import reading
from segue.http.fields import Id
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.jobs import JobReply, accepted
from segue.http.uploads import storing
from segue.library.analysis.service import analyse_upload
from segue.library.songs.audio import is_playable, open_local, source_of
from segue.library.songs.service import ensure_songs, get_song, is_available, is_visible, name_in_catalogue

router = make_router("Audio")

MAX_AUDIO = get_settings().max_audio_mb * MEGABYTE


@router.put("/songs/{song}/audio", status_code=202)
@allow("write", max_body=MAX_AUDIO)
def upload_audio(song: Id, file: UploadFile, response: Response) -> JobReply:
    """Keep a song's audio and analyse it. A file that proves unusable leaves the earlier audio in place."""
    with storing(file, "audio") as (db, name):
        name_in_catalogue(db, ensure_songs(db, [song]).values())
        job = analyse_upload(
            db, get_song(db, song).key, name, file_name=name_from_tag(file.filename or "") or ""
        )
        return accepted(job, response)


@router.get(
    "/songs/{song}/audio",
    response_class=FileResponse,
    responses={status: {"content": {"audio/*": {}, "application/octet-stream": {}}} for status in (200, 206)},
)
@allow("read", listeners=True, signed_links=True)
async def play_audio(
    song: Id,
    caller: CurrentCaller,
    request: Request,
    signature: Annotated[str | None, Query(description="From a playlist's link, in place of a key.")] = None,
) -> Response:
    """The song's audio as it is. `Range` requests work, so a player can seek."""
    if caller.no_audio:
        raise Forbidden('This key plays no audio. Make one with `"audio": true`.')
    found = await run_in_threadpool(_playable, song, caller.user_key)
    if (source := source_of(found.audio)) and source.stream:
        return await source.stream(found, caller.user_key, request.headers.get("range", ""))
    return await run_in_threadpool(_local_audio, found)


def _playable(song: str, user_key: int | None) -> Record:
    with reading() as db:
        found = get_song(db, song, is_available, is_visible(user_key))
    if not is_playable(found.audio):
        raise _no_audio(song)
    return found


def _no_audio(song: str) -> NotFound:
    return NotFound(f"Segue has no audio to play for the song {song!r}.")


def _local_audio(found: Record) -> FileResponse:
    opened = ExitStack()
    try:
        path = opened.enter_context(open_local(found.audio))
        guessed = filetype.audio_match(path)
    except FileNotFoundError:
        raise _no_audio(found.id) from None
    media_type = guessed.mime if guessed else "application/octet-stream"
    return FileResponse(path, media_type=media_type, background=BackgroundTask(opened.close))
