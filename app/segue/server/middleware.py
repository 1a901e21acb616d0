"""What surrounds every request: its id, its path as the caller spelled it, its public address and timing."""

import logging
import random
import re
import time
from collections.abc import Collection
from urllib.parse import unquote, urlsplit

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from segue.core import logs
from segue.core.metrics import observe_request
from segue.core.settings import get_settings
from segue.http.problems import reply_to_failure
from segue.recommend.lists.direct import DirectRoute

log = logging.getLogger(__name__)

ENCODED_SLASH_OR_PERCENT = re.compile(r"%(2[Ff5])")


class Envelope:
    def __init__(self, app: ASGIApp, paths: Collection[str]) -> None:
        self.app, settings = app, get_settings()
        self.access_log, self.public_url = settings.access_log, (settings.public_url or "").encode()
        self.prefix = urlsplit(self.public_url).path
        # Those of the routes, since one may itself begin like the prefix, as `/api/find_path` does.
        self.first_segments = {path.split("/")[1].encode() for path in paths}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0
        request_id = f"{random.getrandbits(64):016x}"
        logs.request_id.set(request_id)
        path = self._without_prefix(scope["raw_path"]) if self.prefix else scope["raw_path"]
        if self.prefix or b"%" in path:
            scope["path"] = routable_path(path)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *(map(self._made_public, message["headers"]) if self.public_url else message["headers"]),
                    (b"x-request-id", request_id.encode()),
                    (b"x-content-type-options", b"nosniff"),
                ]
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        except Exception as error:
            if status:
                raise
            response = await reply_to_failure(Request(scope), error)
            await response(scope, receive, send_with_id)
        seconds = time.perf_counter() - started
        observe_request(scope.get("route"), status, seconds)
        if self.access_log:
            # Never the query, where ListenBrainz clients put their token.
            log.info("%s %r %d %.1f ms", scope["method"], scope["path"], status, seconds * 1000)

    def _without_prefix(self, path: bytes) -> bytes:
        """A proxy may pass the prefix on or take it off."""
        rest = path.removeprefix(self.prefix)
        return rest if rest.startswith(b"/") and rest.split(b"/")[1] in self.first_segments else path

    def _made_public(self, header: tuple[bytes, bytes]) -> tuple[bytes, bytes]:
        name, value = header
        return (name, self.public_url + value) if name == b"location" and value.startswith(b"/") else header


class Shortcut:
    """Hands a list to its route at once. FastAPI's layers in between take a tenth of a list's time, and do
    nothing for one but catch its failure, which `Envelope` answers alike."""

    def __init__(self, app: ASGIApp, routes: Collection[DirectRoute]) -> None:
        self.app, self.handlers = app, [(route, route.get_route_handler()) for route in routes]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "GET":
            for route, handle in self.handlers:
                if found := route.path_regex.match(scope["path"]):
                    scope["route"], scope["path_params"] = route, found.groupdict()
                    response = await handle(Request(scope, receive))
                    await response(scope, receive, send)
                    return
        await self.app(scope, receive, send)


def routable_path(raw_path: bytes) -> str:
    """Decoded but for `%2F` and `%25`, so that `/songs/x%2Fsimilar` names the song `x/similar`.

    Bytes that are not UTF-8 become lone surrogates, which no id accepts."""
    spelled = ENCODED_SLASH_OR_PERCENT.sub(r"%25\1", raw_path.decode("latin-1"))
    return unquote(spelled, errors="surrogateescape")
