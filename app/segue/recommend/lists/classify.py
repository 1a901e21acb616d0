"""What a clip is, and which songs sound like it."""

import base64
from typing import Annotated, Any

from fastapi import Query, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from segue.http.fields import example
from segue.http.guard import allow, make_router
from segue.library.analysis.classifying import classify_upload
from segue.library.analysis.routes import MAX_AUDIO
from segue.library.songs.vectors import unpack

router = make_router("Audio")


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
        from segue.recommend.lists.service import nearest_to_clip

        embedding = unpack(base64.b64decode(heard["embedding"]))
        reply.similar = await run_in_threadpool(nearest_to_clip, reply.model, embedding, similar)
    return reply
