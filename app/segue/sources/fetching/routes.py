from typing import Literal

from fastapi import Response
from pydantic import BaseModel, Field
from sqlalchemy import select

from segue.core.errors import Conflict
from segue.db.tables import songs
from segue.db.transactions import reading, writing
from segue.http.fields import Body, example
from segue.http.guard import make_router
from segue.http.jobs import JobReply, accepted
from segue.http.paging import Page, Paging
from segue.jobs.service import enqueue
from segue.sources.fetching.jobs import FETCH
from segue.sources.fetching.settings import get_fetch_settings
from segue.sources.fetching.tables import clips

router = make_router("Audio")


class FetchRequest(Body):
    model_config = example({"again": False})

    again: bool = Field(False, description="Also ask for the songs that a provider had no clip of.")


class ManifestEntry(BaseModel):
    model_config = example(
        {
            "song": "s42",
            "provider": "7digital",
            "track": "1234",
            "artist": "Scott Joplin",
            "title": "Maple Leaf Rag",
            "url": "https://previews.7digital.com/clip/1234?country=GB",
            "state": "analysed",
            "reason": None,
        }
    )

    song: str
    provider: str
    track: str | None
    artist: str | None
    title: str | None
    url: str | None = Field(description="Without its signature.")
    state: Literal["pending", "analysed", "skipped", "failed"]
    reason: str | None


@router.post("/fetches", status_code=202)
def start_fetch(response: Response, request: FetchRequest | None = None) -> JobReply:
    """Ask the enabled providers for clips of the songs that have no audio, and retry those that failed.

    New songs are asked for without this."""
    if not (providers := get_fetch_settings().enabled_providers()):
        raise Conflict(
            "No provider of clips is enabled. Set SEGUE_FETCH_PROVIDERS to 7digital, deezer or both."
        )
    params = {"providers": providers, "again": bool(request and request.again), "rest_s": 0}
    with writing() as db:
        return accepted(enqueue(db, FETCH, params, once=True), response)


@router.get("/fetches/manifest")
def read_manifest(paging: Paging) -> Page[ManifestEntry]:
    """Each provider's track for each song that it was asked for, or why there is none."""
    entries = select(clips, songs.c.id.label("song")).join(songs, songs.c.key == clips.c.song_key)
    with reading() as db:
        rows, cursor = paging.read(db, entries.where(~songs.c.deleted), clips.c.key)
    return Page(items=[ManifestEntry.model_validate(row._asdict()) for row in rows], next_cursor=cursor)
