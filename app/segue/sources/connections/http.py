"""Calling the far end of a connection, which may be down, slow or hostile."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from typing import Any

import httpx
import orjson

from segue.core.errors import Invalid
from segue.core.units import MEGABYTE
from segue.sources.fetching.addresses import to_permitted_addresses
from segue.sources.fetching.errors import FetchError, TryAgain
from segue.sources.fetching.pacing import retry_after_s

USER_AGENT = f"Segue/{version('segue')}"
TIMEOUT = httpx.Timeout(30, connect=5)
LONGEST_PAUSE_S = 3600


class Away(Invalid):
    """The service gave no usable answer. The same call may work later."""

    def __init__(self, message: str, wait_s: float = 0) -> None:
        super().__init__(message)
        self.wait_s = wait_s


class PermittedAddresses(httpx.HTTPTransport):
    def handle_request(self, request: httpx.Request) -> httpx.Response:
        try:
            *others, last = to_permitted_addresses(request)
        except TryAgain as error:
            raise Away(str(error)) from None
        except FetchError as error:
            raise Invalid(f"{error} An admin can also make this connection for you.") from None
        for other in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return super().handle_request(other)
        return super().handle_request(last)


@cache
def _transport(trusted: bool) -> httpx.BaseTransport:
    if trusted:
        return httpx.HTTPTransport()
    # Sockets are pooled by address, and one that was checked for one name must not serve another.
    return PermittedAddresses(limits=httpx.Limits(max_keepalive_connections=0))


@contextmanager
def request(
    url: str, path: str, *, trusted: bool, method: str = "GET", **options: Any
) -> Iterator[httpx.Response]:
    """A reply whose body has yet to be read. No error holds the path or the query, where credentials go."""
    # Only the sockets are shared: one listener's cookies must never go out with another's call.
    client = httpx.Client(transport=_transport(trusted), timeout=TIMEOUT, trust_env=False)
    # A compressed body could swell past any limit in a single step.
    client.headers.update({"User-Agent": USER_AGENT, "Accept-Encoding": "identity"})
    try:
        with client.stream(method, url + path, **options) as response:
            _check(url, response)
            yield response
    except (httpx.InvalidURL, UnicodeError):
        raise Invalid(f"{url} is not a valid address.") from None
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise Away(f"Could not reach {url} ({error}). Check the address, and that it is up.") from None
    except httpx.HTTPError as error:
        raise Away(f"{url} did not finish its answer ({type(error).__name__}).") from None


def read_body(url: str, response: httpx.Response, *, most_bytes: int, most_s: float) -> Iterator[bytes]:
    size, deadline = 0, time.monotonic() + most_s
    for chunk in response.iter_raw():
        size += len(chunk)
        if size > most_bytes:
            raise Invalid(f"The answer from {url} is over the limit of {most_bytes // MEGABYTE} MB.")
        if time.monotonic() > deadline:
            raise Away(f"{url} took more than {most_s:g} s to send its answer.")
        yield chunk


def read_object(url: str, response: httpx.Response) -> dict[str, Any]:
    """The JSON object that was sent, or an empty one if it was anything else."""
    body = b"".join(read_body(url, response, most_bytes=32 * MEGABYTE, most_s=60))
    try:
        # Servers pass on file tags that are not valid UTF-8.
        document = orjson.loads(body.decode("utf-8-sig", errors="replace"))
    except orjson.JSONDecodeError:
        return {}
    return document if isinstance(document, dict) else {}


def _check(url: str, response: httpx.Response) -> None:
    status, headers = response.status_code, response.headers
    if response.is_redirect:
        # Following it would hand the credentials to wherever it points.
        target = headers.get("location", "").partition("?")[0][:200]
        raise Away(f"{url} redirects to {target!r}. Connect with the address that it ends up at.")
    if status == 429 or response.is_server_error:
        stated = headers.get("x-ratelimit-reset-in") or headers.get("retry-after", "")
        wait_s = min(retry_after_s(stated, time.time()) or 0, LONGEST_PAUSE_S)
        raise Away(f"{url} is busy or failing: it answered {status}.", wait_s)
