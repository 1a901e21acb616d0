"""Playing a song that only a Subsonic server has, without showing anyone its login."""

import re
from contextlib import ExitStack

from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from segue.core.errors import Invalid, NotFound, Unavailable
from segue.db.tables import Record
from segue.db.transactions import reading
from segue.sources.servers.service import copies_of
from segue.sources.servers.subsonic.client import Subsonic

AUDIO_TYPE = re.compile(r"audio/[\w.+-]+", re.ASCII)
ONE_RANGE = re.compile(r"bytes=[0-9]*-[0-9]*")
PASSED_ON = ("content-length", "content-range", "accept-ranges")


async def stream_song(song: Record, user_key: int | None, byte_range: str) -> StreamingResponse:
    return await run_in_threadpool(_open_stream, song, user_key, byte_range)


def _open_stream(song: Record, user_key: int | None, byte_range: str) -> StreamingResponse:
    """A key that is bound to a listener plays only what their own login may."""
    with reading() as db:
        copy = next((copy for copy in copies_of(db, song.key) if user_key in (None, copy.user_key)), None)
    if copy is None:
        raise NotFound(f"No Subsonic server that is connected for you has the song {song.id!r} just now.")
    headers = {"Range": byte_range} if ONE_RANGE.fullmatch(byte_range) else {}
    opened = ExitStack()
    try:
        response = opened.enter_context(Subsonic.of(copy).open_audio(copy.remote_id, headers))
    except Invalid as error:
        raise Unavailable(str(error)) from None
    # The server must not get to serve a page under Segue's address.
    stated = AUDIO_TYPE.match(response.headers.get("content-type", ""))
    return StreamingResponse(
        response.iter_raw(),
        response.status_code,
        {name: response.headers[name] for name in PASSED_ON if name in response.headers},
        stated[0] if stated else "application/octet-stream",
        BackgroundTask(opened.close),
    )
