"""Callers that connect and then send nothing, or too little."""

import resource
import socket
import threading
from contextlib import ExitStack, suppress

import pytest
import uvicorn
from fastapi import Request, Response

from segue.server import protocol
from tests.harness.service import ok

STARTS = {
    "nothing": b"",
    "half a head": b"POST / HTTP/1.1\r\nHost: x\r\n",
    "half a body": b"POST /console/session HTTP/1.1\r\nHost: x\r\nContent-Length: 99999\r\n\r\n{",
}


@pytest.fixture
def impatient_server(monkeypatch):
    async def app(scope, receive, send):
        with suppress(Exception):
            await Response(await Request(scope, receive).body())(scope, receive, send)

    monkeypatch.setattr(protocol, "PATIENCE_S", 0.4)
    monkeypatch.setattr(protocol, "LINGER_S", 0.1)
    server = uvicorn.Server(
        uvicorn.Config(app, http=protocol.LimitedProtocol, lifespan="off", log_config=None)
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield listener.getsockname()
        server.should_exit = True
        thread.join()


@pytest.mark.parametrize("start", STARTS)
def test_a_stalled_request_is_closed(impatient_server, start):
    with socket.create_connection(impatient_server, timeout=60) as connection:
        connection.sendall(STARTS[start])
        reply = connection.makefile("rb").read()
    assert reply.startswith(b"HTTP/1.1 408") if STARTS[start] else reply == b""


@pytest.mark.parametrize("start", ["half a head", "half a body"])
def test_a_byte_now_and_then_does_not_keep_it_open(impatient_server, start):
    with socket.create_connection(impatient_server, timeout=0.1) as connection:
        connection.sendall(STARTS[start])
        for _ in range(600):
            with suppress(TimeoutError):
                assert connection.recv(100).startswith(b"HTTP/1.1 408")
                return
            connection.sendall(b"x")
    pytest.fail("It was never refused.")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Limiting another process takes Linux.")
@pytest.mark.parametrize("start", ["nothing", "half a body"])
def test_more_stalled_connections_than_files_leave_the_service_answering(sqlite_service, start):
    [server] = sqlite_service.processes_of("segue.server")
    limits = resource.prlimit(server.pid, resource.RLIMIT_NOFILE)
    # Half are its own, and what it has open depends on what earlier tests asked of it.
    files = 2 * (server.num_fds() + 50)
    with ExitStack() as held:
        resource.prlimit(server.pid, resource.RLIMIT_NOFILE, (files, limits[1]))
        held.callback(resource.prlimit, server.pid, resource.RLIMIT_NOFILE, limits)
        for _ in range(files + 50):
            connection = held.enter_context(socket.create_connection(("127.0.0.1", sqlite_service.port)))
            connection.sendall(STARTS[start])
        with sqlite_service.client() as newcomer:
            ok(newcomer.get("/readyz"))
