import base64
from contextlib import ExitStack
from typing import Annotated, Any

import filetype
from fastapi import Query, Request, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from starlette.background import BackgroundTask

from app.analysis.classifying import classify_upload
from app.analysis.service import analyse_upload
from app.api.fields import Id, example
from app.api.guard import CurrentCaller, allow, make_router
from app.api.uploads import storing
from app.db.connections import reading
from app.errors import NotFound
from app.jobs.schemas import JobReply, accepted
from app.settings import get_settings
from app.songs.audio import is_local, is_playable, open_local
from app.songs.service import ensure_songs, get_song
from app.songs.vectors import unpack
from app.units import MEGABYTE

router = make_router("Audio")

MAX_AUDIO = get_settings().max_audio_mb * MEGABYTE


class Classification(BaseModel):
    model_config = example(
        {"genres": {"blues": 0.08, "jazz": 0.92}, "genre": "jazz", "duration_s": 30.0, "model": "resnet-1a2b"}
    )

    genres: dict[str, float]
    genre: str
    duration_s: float
    model: str
    similar: list[dict[str, Any]] | None = Field(None, description="With `similar`: the nearest songs.")
    spectrogram: list[list[int]] | None = Field(None, description="With `spectrogram`: bands, lowest first.")


@router.put("/songs/{song}/audio", status_code=202)
@allow("write", max_body=MAX_AUDIO)
def upload_audio(song: Id, file: UploadFile, response: Response) -> JobReply:
    """Keep a song's audio and analyse it. A file that proves unusable leaves the earlier audio in place."""
    with storing(file, "audio") as (db, name):
        ensure_songs(db, [song])
        return accepted(analyse_upload(db, get_song(db, song).key, name), response)


@router.get(
    "/songs/{song}/audio",
    response_class=FileResponse,
    responses={status: {"content": {"audio/*": {}, "application/octet-stream": {}}} for status in (200, 206)},
)
@allow("read", listeners=True)
def play_audio(song: Id, caller: CurrentCaller, request: Request) -> Response:
    """The song's audio as it is. `Range` requests work, so a player can seek."""
    with reading() as db:
        found = get_song(db, song)
    absent = NotFound(f"Segue has no audio to play for the song {song!r}.")
    if found.hidden or not is_playable(found.audio):
        raise absent
    if not is_local(found.audio):
        from app.subsonic.playing import stream_song

        return stream_song(found, caller.user_key, request.headers.get("range", ""))
    opened = ExitStack()
    try:
        path = opened.enter_context(open_local(found.audio))
        guessed = filetype.audio_match(path)
    except FileNotFoundError:
        raise absent from None
    media_type = guessed.mime if guessed else "application/octet-stream"
    return FileResponse(path, media_type=media_type, background=BackgroundTask(opened.close))


@router.post("/classify", response_model_exclude_unset=True)
@allow("read", listeners=True, max_body=MAX_AUDIO)
async def classify(
    file: UploadFile,
    similar: Annotated[int, Query(ge=0, le=500, description="How many of the nearest songs to add.")] = 0,
    spectrogram: bool = False,
) -> Classification:
    """A clip's genre probabilities. Nothing is kept."""
    heard = await classify_upload(file, spectrogram=spectrogram)
    reply = Classification.model_validate(heard)
    if similar:
        from app.recommendations.service import nearest_to_clip

        embedding = unpack(base64.b64decode(heard["embedding"]))
        reply.similar = await run_in_threadpool(nearest_to_clip, reply.model, embedding, similar)
    return reply
