"""Playing a song that only a music server has, without showing anyone its login."""

import re
from collections.abc import AsyncIterator
from contextlib import ExitStack
from functools import partial

import httpx
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from segue.core.errors import Invalid, NotFound, Unavailable
from segue.db.tables import Record
from segue.db.transactions import reading
from segue.sources.connections.http import in_own_thread
from segue.sources.servers.protocol import server_of
from segue.sources.servers.service import copies_of

AUDIO_TYPE = re.compile(r"audio/[\w.+-]+", re.ASCII)
ONE_RANGE = re.compile(r"bytes=[0-9]*-[0-9]*")
PASSED_ON = ("content-length", "content-range", "accept-ranges")


async def stream_song(song: Record, user_key: int | None, byte_range: str) -> StreamingResponse:
    copy = await run_in_threadpool(_copy_for, song, user_key)
    headers = {"Range": byte_range} if ONE_RANGE.fullmatch(byte_range) else {}
    opened, audio = ExitStack(), server_of(copy).open_audio(copy.remote_id, headers, to_play=True)
    try:
        response = await in_own_thread(copy.url, partial(opened.enter_context, audio))
    except Invalid as error:
        raise Unavailable(str(error)) from None
    return _PassedOn(copy.url, response, opened)


def _copy_for(song: Record, user_key: int | None) -> Record:
    """A key that is bound to a listener plays only what their own login may."""
    with reading() as db:
        copy = next((copy for copy in copies_of(db, song.key) if user_key in (None, copy.user_key)), None)
    if copy is None:
        raise NotFound(f"No music server that is connected for you has the song {song.id!r} just now.")
    return copy


class _PassedOn(StreamingResponse):
    """The server's answer, which is closed however the player's request ends."""

    def __init__(self, url: str, response: httpx.Response, opened: ExitStack) -> None:
        async def blocks() -> AsyncIterator[bytes]:
            read = partial(next, response.iter_raw(), b"")
            while block := await in_own_thread(url, read, may_refuse=False):
                yield block

        headers = {name: response.headers[name] for name in PASSED_ON if name in response.headers}
        # The server must not get to serve a page under Segue's address.
        stated = AUDIO_TYPE.match(response.headers.get("content-type", ""))
        media_type = stated[0] if stated else "application/octet-stream"
        super().__init__(blocks(), response.status_code, headers, media_type)
        self._opened = opened

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._opened.close()
