"""A web server on loopback whose answers a test scripts."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from app.audio.synthetic import synthetic_clip

CLIP = synthetic_clip(0, 0, seconds=4)


@dataclass
class Asked:
    path: str
    query: dict
    headers: dict
    at: float


class Host:
    """`answers[path]` is bytes, a dict sent as JSON, `(status, headers)`, a function of the request that
    returns one of those, or a list of them to give in turn, the last for ever. Other paths get a 404."""

    def __init__(self, tls=None):
        self.answers, self.asked = {}, []
        host = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(ConnectionError):
                    host._answer(self)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self._server.request_queue_size = 64
        self._server.server_bind()
        self._server.server_activate()
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def times(self, path):
        return [request.at for request in self.asked if request.path == path]

    def _answer(self, handler):
        url = urlsplit(handler.path)
        request = Asked(url.path, dict(parse_qsl(url.query)), dict(handler.headers), time.time())
        self.asked.append(request)
        answer = self.answers.get(url.path, (404, {}))
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        if callable(answer):
            answer = answer(request)
        if isinstance(answer, dict):
            answer = json.dumps(answer).encode()
        if isinstance(answer, bytes):
            answer = (200, {"Content-Length": len(answer)}, [answer])
        if not isinstance(answer, tuple):
            # A generator of raw bytes, from the status line on.
            for block in answer:
                handler.wfile.write(block)
            return
        status, headers, *body = answer
        handler.send_response(status)
        for name, value in headers.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        for block in body[0] if body else ():
            handler.wfile.write(block)
