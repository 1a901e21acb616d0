"""Why a clip could not be had. Messages name the host but never the URL, which may hold a secret."""

import socket
import ssl

import httpx

from segue.core.errors import Invalid

# The narrowest first.
CAUSES: dict[type[BaseException], str] = {
    ssl.SSLCertVerificationError: "its certificate is not trusted, has expired or is for another name",
    ssl.SSLError: "it does not speak HTTPS there; try http://",
    socket.gaierror: "there is no host of that name",
    ConnectionRefusedError: "nothing listens there",
    httpx.TimeoutException: "it took too long to answer",
    httpx.ConnectError: "the network has no way to it",
}


def plain_cause(error: BaseException) -> str:
    """Why a request failed, without the words of OpenSSL or the system."""
    chain = [error]
    while earlier := chain[-1].__context__:
        chain.append(earlier)
    causes = (words for kind, words in CAUSES.items() if any(isinstance(link, kind) for link in chain))
    return next(causes, "its answer was cut short or malformed")


class FetchError(Invalid):
    """Trying again at once would not help."""


class NoClip(FetchError):
    """The other side answered, and has no such clip."""


class TryAgain(FetchError):
    """The other side is busy or out of reach."""
