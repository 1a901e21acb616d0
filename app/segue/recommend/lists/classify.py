"""What a clip is, and which songs sound like it."""

import base64
from typing import Annotated, Any, Literal

from fastapi import Query, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from segue.http.fields import example
from segue.http.guard import allow, make_router
from segue.http.problems import MEDIA_TYPE, ProblemReply
from segue.library.analysis.classifying import classify_upload
from segue.library.analysis.routes import MAX_AUDIO
from segue.library.songs.vectors import unpack

router = make_router("Audio")


class Classification(BaseModel):
    model_config = example(
        {"genres": {"blues": 0.08, "jazz": 0.92}, "genre": "jazz", "duration_s": 30.0, "model": "resnet-1a2b"}
        | {"kind": "music", "bpm": 96.4, "energy": 0.31, "moods": {"mellow": 0.83, "instrumental": 0.61}}
    )

    genres: dict[str, float]
    genre: str
    duration_s: float
    model: str
    kind: Literal["music", "speech"] = Field(description="Silence is a 422, whose `kind` is `silence`.")
    bpm: float | None = Field(description="Null for speech, and for music with no steady beat.")
    energy: float | None = Field(description="From 0 to 1. Null for speech.")
    moods: dict[str, float] = Field(description="The words that apply, strongest first.")
    similar: list[dict[str, Any]] | None = Field(None, description="With `similar`: the nearest songs.")
    spectrogram: list[list[int]] | None = Field(None, description="With `spectrogram`: bands, lowest first.")


@router.post("/classify", response_model=Classification, response_model_exclude_unset=True)
@allow("read", listeners=True, max_body=MAX_AUDIO)
async def classify(
    file: UploadFile,
    similar: Annotated[int, Query(ge=0, le=500, description="How many of the nearest songs to add.")] = 0,
    spectrogram: bool = False,
) -> Classification | JSONResponse:
    """A clip's genres, tempo, energy and moods, and whether it is music. Nothing is kept."""
    heard = await classify_upload(file, spectrogram=spectrogram)
    if heard["kind"] == "silence":  # It has no genre, which callers count on in a 200.
        refusal = ProblemReply(title="Unprocessable Entity", status=422, detail="the audio is silent")
        return JSONResponse(refusal.model_dump() | {"kind": "silence"}, 422, media_type=MEDIA_TYPE)
    reply = Classification.model_validate(heard)
    if similar:
        from segue.recommend.lists.service import nearest_to_clip

        embedding = unpack(base64.b64decode(heard["embedding"]))
        reply.similar = await run_in_threadpool(nearest_to_clip, reply.model, embedding, similar)
    return reply
