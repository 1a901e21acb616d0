"""A limit on the time of a whole request. A socket's own timeout starts again with every byte."""

import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import httpx


@contextmanager
def deadline(seconds: float) -> Iterator[Callable[[str, Mapping[str, Any]], None]]:
    """Gives the `trace` extension for requests that open their own sockets. Raises `TimeoutError`."""
    sockets: list[socket.socket] = []
    passed = threading.Event()

    def cut_off() -> None:
        passed.set()
        for opened in sockets:
            with suppress(OSError):
                opened.shutdown(socket.SHUT_RDWR)

    def trace(event: str, facts: Mapping[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            # A copy, as TLS takes the original over.
            sockets.append(cleanup.enter_context(facts["return_value"].get_extra_info("socket").dup()))
            if passed.is_set():
                cut_off()

    with ExitStack() as cleanup:
        timer = threading.Timer(seconds, cut_off)
        cleanup.callback(timer.cancel)
        timer.start()
        try:
            yield trace
        except httpx.HTTPError:
            if not passed.is_set():
                raise
    # An answer of no stated length seems whole when it is cut off.
    if passed.is_set():
        raise TimeoutError
