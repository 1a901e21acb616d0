"""Which addresses a fetch may connect to."""

import socket
import ssl
from collections.abc import Collection
from contextlib import suppress
from ipaddress import IPv4Address, ip_address, ip_network

import httpx

from segue.sources.fetching.errors import FetchError, TryAgain
from segue.sources.fetching.settings import get_fetch_settings

DEFAULT_PORTS = {"http": 80, "https": 443}

# Only this block is routed on the internet. The two that wrap an IPv4 address stand for that address.
GLOBAL_IPV6 = ip_network("2000::/3")
WRAPPED_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))
# Not public, though some versions of Python call them global: protocol assignments, tunnels that can end
# at a private address, a block for documentation, and the address at which Azure serves its own machines.
SPECIAL = tuple(
    map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20", "168.63.129.16/32"))
)


class PermittedAddresses(httpx.HTTPTransport):
    """Connects to an address that passed the check, and not to the name, whose next answer may differ."""

    def __init__(self, verify: ssl.SSLContext | bool = True) -> None:
        # Sockets are pooled by address, and one that was checked for one name must not serve another.
        super().__init__(verify, limits=httpx.Limits(max_keepalive_connections=0))

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        *others, last = _permitted_addresses(request.url)
        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return super().handle_request(_sent_to(address, request))
        return super().handle_request(_sent_to(last, request))


def _sent_to(address: str, request: httpx.Request) -> httpx.Request:
    # The Host header stays, and the certificate is still checked against the name.
    extensions = {**request.extensions, "sni_hostname": request.url.raw_host.decode()}
    url = request.url.copy_with(host=address)
    return httpx.Request(
        request.method, url, headers=request.headers, stream=request.stream, extensions=extensions
    )


def _permitted_addresses(url: httpx.URL) -> list[str]:
    try:
        found = socket.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        failure = FetchError if error.errno == socket.EAI_NONAME else TryAgain
        raise failure(f"The host {url.host} could not be found: {error.strerror}.") from None
    listed = is_listed(url.host, port_of(url), get_fetch_settings().allowed_hosts)
    addresses = dict.fromkeys(str(entry[4][0]) for entry in found)
    if permitted := [address for address in addresses if listed or is_public(address)]:
        return permitted
    raise FetchError(
        f"{url.host} is not a public address. The operator can allow it in SEGUE_FETCH_ALLOWED_HOSTS."
    )


def port_of(url: httpx.URL) -> int:
    return DEFAULT_PORTS[url.scheme] if url.port is None else url.port


def is_public(text: str) -> bool:
    address = ip_address(text)
    if any(address in network for network in WRAPPED_IPV4):
        address = IPv4Address(address.packed[-4:])
    routed = address.version == 4 or address in GLOBAL_IPV6
    special = address.is_multicast or any(address in network for network in SPECIAL)
    return routed and address.is_global and not special


def is_listed(host: str, port: int, listed: Collection[str]) -> bool:
    """An entry is a host as URLs spell it, with a port or, for any port, without."""
    spelled = f"[{host}]" if ":" in host else host
    return any(entry.lower() in listed for entry in (host, spelled, f"{spelled}:{port}"))
