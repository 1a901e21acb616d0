"""A web server in a thread, for stand-ins of other services."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


@dataclass
class Asked:
    path: str
    lists: dict
    headers: Message
    body: bytes
    at: float
    method: str

    @property
    def query(self):
        return {name: values[0] for name, values in self.lists.items()}


class Loopback(ThreadingHTTPServer):
    """A subclass's `answer(request)` gives bytes, a dict to send as JSON, `(status, headers)` with perhaps a
    body of bytes or of blocks, or a generator of raw bytes from the status line on."""

    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port, self.url, self.asked = self.server_port, f"http://127.0.0.1:{self.server_port}", []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Asked(url.path, parse_qs(url.query), self.headers, body, time.time(), self.command)
        self.server.asked.append(request)
        answer = self.server.answer(request)
        if isinstance(answer, dict):
            answer = 200, {"Content-Type": "application/json"}, json.dumps(answer).encode()
        if isinstance(answer, bytes):
            answer = 200, {}, answer
        with suppress(ConnectionError):
            for block in self._start(*answer) if isinstance(answer, tuple) else answer:
                self.wfile.write(block)

    do_POST = do_DELETE = do_GET

    def _start(self, status, headers, body=b""):
        if isinstance(body, bytes):
            headers, body = {"Content-Length": len(body)} | headers, [body]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        return body

    def log_message(self, *_):
        pass
