"""Uvicorn's HTTP parser, with a limit on a request's address and headers: it would keep any amount."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from segue.http.problems import problem_response

# The parser can split no longer address.
MAX_HEAD = 64 * 1024
LINGER_S = 2
REFUSAL = (
    f"The request is not valid HTTP, or its address and headers are over {MAX_HEAD // 1024} kB. "
    "Percent-encode ids in a path, and send long lists in the body of POST /recommendations."
)


class LimitedProtocol(HttpToolsProtocol):
    # Bytes received towards the next request's head; None while in a body.
    _head_size: int | None = 0
    _refused = False

    def data_received(self, data: bytes) -> None:
        if self._refused:
            return
        if self._head_size is not None:
            if self._head_size > MAX_HEAD:
                self.send_400_response(REFUSAL)
                return
            self._head_size += len(data)
        super().data_received(data)

    def on_headers_complete(self) -> None:
        self._head_size = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_size = 0
        super().on_message_complete()

    def send_400_response(self, msg: str) -> None:
        self._refused = True
        reply = problem_response("", 400, REFUSAL, {"Connection": "close"})
        head = [b"HTTP/1.1 400 Bad Request", *(b": ".join(header) for header in reply.raw_headers)]
        self.transport.write(b"\r\n".join([*head, b"", reply.body]))
        # Closing while the caller is still sending would reset the connection before they read this.
        self.loop.call_later(LINGER_S, self.transport.close)
