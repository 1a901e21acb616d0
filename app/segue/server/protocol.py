"""Uvicorn's HTTP protocol, with limits on what a caller can tie up: it would keep a head of any size, and
wait for ever for a request that never comes."""

import asyncio
import resource
from contextlib import suppress
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from segue.http.problems import problem_response

# The parser can split no longer address.
MAX_HEAD = 64 * 1024
# A caller has this long to send a request's head, and then each further step of its body.
PATIENCE_S = 20
BODY_STEP = 1024
MOST_CONNECTIONS = 10_000
LINGER_S = 2
MALFORMED = (
    f"The request is not valid HTTP, or its address and headers are over {MAX_HEAD // 1024} kB. "
    "Percent-encode ids in a path, and send long lists in the body of POST /recommendations."
)
TOO_SLOW = "The request stopped arriving, or came too slowly. Send it again."


def allow_more_files() -> None:
    """The usual limit of 1,024 is kept low for programs that use select(), which this one does not."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MOST_CONNECTIONS if hard == resource.RLIM_INFINITY else min(hard, 2 * MOST_CONNECTIONS)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


class LimitedProtocol(HttpToolsProtocol):
    _in_head = True
    # Bytes received towards the head, or towards the body's next step.
    _received = 0
    _refused = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._progress_at = self.loop.time()
        self._timer = self.loop.call_later(PATIENCE_S / 4, self._check_progress)
        # Half of the files stay free for the database, uploads and audio.
        if len(self.connections) > min(MOST_CONNECTIONS, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2):
            self._drop_the_longest_stalled()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        if self._refused:
            return
        if self._in_head and self._received > MAX_HEAD:
            self._refuse(400, MALFORMED)
            return
        self._received += len(data)
        if not self._in_head and self._received >= BODY_STEP:
            self._note_progress()
        super().data_received(data)

    def on_headers_complete(self) -> None:
        self._in_head = False
        self._note_progress()
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._in_head = True
        self._note_progress()
        super().on_message_complete()

    def send_400_response(self, msg: str) -> None:
        self._refuse(400, MALFORMED)

    def _note_progress(self) -> None:
        self._received, self._progress_at = 0, self.loop.time()

    def _awaits_caller(self) -> bool:
        if self._in_head:
            return self.cycle is None or self.cycle.response_complete
        return not self.flow.read_paused

    def _check_progress(self) -> None:
        self._timer = self.loop.call_later(PATIENCE_S / 4, self._check_progress)
        if not self._awaits_caller():
            self._progress_at = self.loop.time()
        elif self.loop.time() - self._progress_at >= PATIENCE_S and not self._refused:
            unanswered = self._received if self._in_head else not self.cycle.response_started
            if unanswered:
                self._refuse(408, TOO_SLOW)
            else:
                self.transport.close()

    def _drop_the_longest_stalled(self) -> None:
        """A player that is paused reads nothing for hours, so a reply is cut short only to make room."""
        stalled = [
            other
            for other in self.connections
            if isinstance(other, LimitedProtocol)
            and (other._awaits_caller() or other.flow.write_paused or other.transport.is_closing())
        ]
        dropped = min(stalled, key=lambda other: other._progress_at)
        self.connections.discard(dropped)
        dropped.transport.abort()

    def _refuse(self, status: int, detail: str) -> None:
        self._refused = True
        reply = problem_response("", status, detail, {"Connection": "close"})
        head = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}".encode()]
        head += [b": ".join(header) for header in reply.raw_headers]
        self.transport.write(b"\r\n".join([*head, b"", reply.body]))
        # Closing while the caller is still sending would reset the connection before they read this.
        self.loop.call_later(LINGER_S, self.transport.close)
