"""Calling the far end of a connection, which may be down, slow or hostile."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from typing import Any, TypeVar

import httpx
import orjson
from anyio import CapacityLimiter, to_thread

from segue.core.errors import Invalid, Unavailable
from segue.core.units import MEGABYTE
from segue.sources.fetching.addresses import PermittedAddresses
from segue.sources.fetching.errors import FetchError, TryAgain, plain_cause
from segue.sources.fetching.pacing import wait_asked_s

Result = TypeVar("Result")

VERSION = version("segue")
TIMEOUT = httpx.Timeout(30, connect=5)
LONGEST_PAUSE_S = 3600
# Before each further try of a call that only reads. A longer outage is left to the connection's next job.
PAUSES_S = (0.2, 1)
LONGEST_WAIT_S = 15
MOST_WAITING = 64

_threads: dict[Hashable, CapacityLimiter] = defaultdict(lambda: CapacityLimiter(MOST_WAITING))


class Away(Invalid):
    """The service gave no usable answer. The same call may work later."""

    def __init__(self, message: str, wait_s: float = 0) -> None:
        super().__init__(message)
        self.wait_s = wait_s


@cache
def _transport(trusted: bool) -> httpx.BaseTransport:
    # With a limit on sockets, a service that hangs would keep the others waiting for one.
    unlimited = httpx.Limits(max_keepalive_connections=20)
    return httpx.HTTPTransport(limits=unlimited) if trusted else PermittedAddresses()


async def in_own_thread(owner: Hashable, call: Callable[[], Result], *, may_refuse: bool = True) -> Result:
    """For a route that waits for another service: it must not hold the threads that all routes share."""
    if may_refuse and not _threads[owner].available_tokens:
        raise Unavailable(f"{MOST_WAITING} requests are already waiting for that service. Try again shortly.")
    return await to_thread.run_sync(call, limiter=_threads[owner])


def patiently(call: Callable[[], Result]) -> Result:
    for pause_s in PAUSES_S:
        try:
            return call()
        except Away as error:
            if error.wait_s > LONGEST_WAIT_S:
                raise
            time.sleep(max(pause_s, error.wait_s))
    return call()


def quoted(words: Any, secrets: Iterable[str]) -> str:
    """Another service's own words, fit to show. Some services repeat the request in them."""
    text = str(words)
    for secret in filter(None, secrets):
        text = text.replace(secret, "***")
    return repr(text[:300])


@contextmanager
def request(
    url: str, path: str, *, trusted: bool, method: str = "GET", **options: Any
) -> Iterator[httpx.Response]:
    """A reply whose body has yet to be read. No error holds the path or the query, where credentials go."""
    # Only the sockets are shared: one listener's cookies must never go out with another's call.
    client = httpx.Client(transport=_transport(trusted), timeout=TIMEOUT, trust_env=False)
    # A compressed body could swell past any limit in a single step.
    client.headers.update({"User-Agent": f"Segue/{VERSION}", "Accept-Encoding": "identity"})
    try:
        with client.stream(method, url + path, **options) as response:
            _check(url, response)
            yield response
    except TryAgain as error:
        raise Away(str(error)) from None
    except FetchError as error:
        raise Invalid(f"{error} An admin can also make this connection for you.") from None
    except (httpx.InvalidURL, UnicodeError):
        raise Invalid(f"{url} is not a valid address.") from None
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise Away(f"Could not reach {url}: {plain_cause(error)}.") from None
    except httpx.HTTPError as error:
        raise Away(f"The request to {url} failed: {plain_cause(error)}.") from None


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

    if response.is_redirect:
        # Following it would hand the credentials to wherever it points.
        target = response.headers.get("location", "").partition("?")[0][:200]
        raise Away(f"{url} redirects to {target!r}. Connect with the address that it ends up at.")
    if (wait_s := wait_asked_s(response)) is not None:
        answer = f"{url} is busy or failing: it answered {response.status_code}."
        raise Away(answer, min(wait_s, LONGEST_PAUSE_S))
