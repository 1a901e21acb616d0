"""One GET of a URL that nobody vouches for.

Each hop's host is resolved here, once, and the request is sent to the very address that passed the check,
so neither a redirect nor a name that changes its answer leads to a private network.
"""

import ssl
import time
from functools import cache
from typing import IO

import httpx

from segue.core.units import MEGABYTE
from segue.sources.fetching import pacing
from segue.sources.fetching.addresses import DEFAULT_PORTS, PermittedAddresses, port_of
from segue.sources.fetching.deadline import deadline
from segue.sources.fetching.errors import FetchError, NoClip, TryAgain, plain_cause
from segue.sources.fetching.settings import get_fetch_settings

MOST_REDIRECTS = 5
MAX_HOST_LENGTH = 253
TIMEOUT = httpx.Timeout(20, connect=5)
# Nothing is unpacked, so the size limit holds for what is written too.
HEADERS = {"User-Agent": "Segue", "Accept-Encoding": "identity"}


def download(link: str, target: IO[bytes], *, max_mb: float) -> None:
    """Raises a `FetchError`, or `Later` where the host may not be asked for some time."""
    timeout_s = left_s = get_fetch_settings().fetch_timeout_s
    url = _parse(link)
    for _ in range(MOST_REDIRECTS + 1):
        pacing.take_turn(_host_and_port(url))
        started = time.monotonic()
        try:
            response = _get(url, target, max_mb=max_mb, within_s=left_s)
        except TimeoutError:
            raise TryAgain(f"{url.host} took over {timeout_s:g} s (SEGUE_FETCH_TIMEOUT_S).") from None
        except (httpx.HTTPError, httpx.InvalidURL, ssl.SSLError, UnicodeError) as error:
            raise TryAgain(f"The request to {url.host} failed: {plain_cause(error)}.") from None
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


def _get(url: httpx.URL, target: IO[bytes], *, max_mb: float, within_s: float) -> httpx.Response:
    transport = PermittedAddresses(_certificates())
    with (
        deadline(within_s) as trace,
        # A proxy from the environment would connect wherever it liked.
        httpx.Client(transport=transport, timeout=TIMEOUT, trust_env=False) as client,
        client.stream("GET", url, headers=HEADERS, extensions={"trace": trace}) as response,
    ):
        if response.is_success:
            stated = int(response.headers.get("content-length", 0))
            for block in response.iter_raw():
                if max(stated, response.num_bytes_downloaded) > max_mb * MEGABYTE:
                    raise FetchError(f"The answer from {url.host} is over the limit of {max_mb:g} MB.")
                target.write(block)
    return response


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _check_status(url: httpx.URL, response: httpx.Response) -> None:
    if response.is_success:
        return
    status = response.status_code
    answer = f"{url.host} answered {status} {httpx.codes.get_reason_phrase(status)}".strip() + "."
    if (wait_s := pacing.wait_asked_s(response)) is not None:
        if wait_s or status == 429:
            pacing.pause(_host_and_port(url), wait_s or pacing.backoff_s(1))
        raise TryAgain(answer)
    raise NoClip(answer) if status in (404, 410) else FetchError(answer)
