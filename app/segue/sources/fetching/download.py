"""One GET of a URL that nobody vouches for.

Each hop's host is resolved here, once, and the request is sent to the very address that passed the check,
so neither a redirect nor a name that changes its answer leads to a private network.
"""

import asyncio
import ssl
import time
from contextlib import aclosing, suppress
from functools import cache
from typing import IO

import httpx

from segue.core.units import MEGABYTE
from segue.sources.fetching import pacing
from segue.sources.fetching.addresses import DEFAULT_PORTS, port_of, to_permitted_addresses
from segue.sources.fetching.errors import FetchError, NoClip, TryAgain
from segue.sources.fetching.settings import get_fetch_settings

MOST_REDIRECTS = 5
MAX_HOST_LENGTH = 253
TIMEOUTS = {"timeout": httpx.Timeout(20, connect=5).as_dict()}
# Nothing is unpacked, so the size limit holds for what is written too.
HEADERS = {"User-Agent": "Segue", "Accept-Encoding": "identity"}


def download(link: str, target: IO[bytes], *, max_mb: float) -> None:
    """Raises a `FetchError`, or `Later` where the host may not be asked for some time."""
    timeout_s = left_s = get_fetch_settings().fetch_timeout_s
    url = _parse(link)
    for _ in range(MOST_REDIRECTS + 1):
        pacing.take_turn(_host_and_port(url))
        started = time.monotonic()
        requests = to_permitted_addresses(httpx.Request("GET", url, headers=HEADERS, extensions=TIMEOUTS))
        try:
            # Only cancelling bounds the whole exchange: a socket's timeout starts again with every byte.
            response = asyncio.run(asyncio.wait_for(_get(requests, url.host, target, max_mb), left_s))
        except TimeoutError:
            raise TryAgain(f"{url.host} took over {timeout_s:g} s (SEGUE_FETCH_TIMEOUT_S).") from None
        except (httpx.HTTPError, httpx.InvalidURL, ssl.SSLError, UnicodeError) as error:
            cause = str(error) or type(error).__name__
            raise TryAgain(f"The request to {url.host} failed: {cause.rstrip('.')}.") from None
        if not response.has_redirect_location:
            return _check_status(url, response)
        left_s -= time.monotonic() - started
        url = _parse(response.headers["location"], base=url)
    raise FetchError(f"The link redirects more than {MOST_REDIRECTS} times.")


def pause_host(link: str, seconds: float) -> None:
    pacing.pause(_host_and_port(_parse(link)), seconds)


def _parse(link: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        url = base.join(link) if base else httpx.URL(link)
        sound = (
            url.scheme in DEFAULT_PORTS and 0 < len(url.host) <= MAX_HOST_LENGTH and 0 < port_of(url) < 2**16
        )
    except (httpx.InvalidURL, ValueError):
        sound = False
    if not sound:
        raise FetchError(f"The link {'redirects to what ' if base else ''}is not an http or https URL.")
    return url


def _host_and_port(url: httpx.URL) -> str:
    return f"{url.host}:{port_of(url)}"


async def _get(requests: list[httpx.Request], host: str, target: IO[bytes], max_mb: float) -> httpx.Response:
    async with (
        # A proxy from the environment would connect wherever it liked.
        httpx.AsyncClient(verify=_certificates(), trust_env=False) as client,
        aclosing(await _first_to_answer(client, *requests)) as response,
    ):
        if response.is_success:
            stated = int(response.headers.get("content-length", 0))
            async for block in response.aiter_raw():
                if max(stated, response.num_bytes_downloaded) > max_mb * MEGABYTE:
                    raise FetchError(f"The answer from {host} is over the limit of {max_mb:g} MB.")
                target.write(block)
        return response


async def _first_to_answer(client: httpx.AsyncClient, *requests: httpx.Request) -> httpx.Response:
    for request in requests[:-1]:
        with suppress(httpx.ConnectError, httpx.ConnectTimeout):
            return await client.send(request, stream=True)
    return await client.send(requests[-1], stream=True)


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _check_status(url: httpx.URL, response: httpx.Response) -> None:
    if response.is_success:
        return
    status = response.status_code
    answer = f"{url.host} answered {status} {httpx.codes.get_reason_phrase(status)}".strip() + "."
    if status in (408, 429) or response.is_server_error:
        wait_s = pacing.retry_after_s(response.headers.get("retry-after", ""), time.time())
        if wait_s or status == 429:
            pacing.pause(_host_and_port(url), wait_s or pacing.backoff_s(1))
        raise TryAgain(answer)
    raise NoClip(answer) if status in (404, 410) else FetchError(answer)
