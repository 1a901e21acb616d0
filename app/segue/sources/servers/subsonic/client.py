"""Calls to a Subsonic or OpenSubsonic server."""

import hashlib
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar
from xml.etree import ElementTree

import httpx

from segue.core.errors import Invalid
from segue.core.settings import get_settings
from segue.core.units import MEGABYTE
from segue.db.tables import Record
from segue.formats.histories.fields import part
from segue.sources.connections.http import Away, read_body, read_object, request
from segue.sources.connections.service import credential_of

Result = TypeVar("Result")

MISSING_PARAMETER, CLIENT_TOO_NEW, NO_TOKENS, NO_SUCH_AUTH, NOT_ALLOWED, NOT_FOUND = 10, 30, 41, 42, 50, 70
LOGIN_ERRORS = {
    40: "does not accept this username and password",
    NO_TOKENS: "does not accept this way of signing in",
    NO_SUCH_AUTH: "does not accept this way of signing in",
    44: "does not accept this API key",
}
VERSION = "1.16.1"
# Before each further try of a call that only reads. A longer outage is left to the next sync.
PAUSES_S = (0.2, 1)
LONGEST_WAIT_S = 15
LONGEST_DOWNLOAD_S = 480


class Refused(Invalid):
    """The server's own error, which it sends with HTTP 200."""

    def __init__(self, message: str, code: int, version: str) -> None:
        super().__init__(message)
        self.code, self.version = code, version


@dataclass
class Subsonic:
    url: str
    username: str | None
    # `api_key`; or `password`, with `plain` where the server takes no tokens. `version` for an older server.
    credential: Mapping[str, str] = field(repr=False)
    trusted: bool

    @classmethod
    def of(cls, connection: Record) -> Self:
        return cls(connection.url, connection.username, credential_of(connection), connection.trusted)

    def sign_in(self) -> None:
        """Check the login, and settle in `credential` how this server wants to be called."""
        while True:
            try:
                self.write("ping")
                return
            except Refused as refusal:
                # Supysonic knows nothing of tokens, and only says that the password is missing.
                wants_password = refusal.code in (MISSING_PARAMETER, NO_TOKENS, NO_SUCH_AUTH)
                if refusal.code == CLIENT_TOO_NEW and "version" not in self.credential:
                    self.credential = {**self.credential, "version": refusal.version}
                elif wants_password and "api_key" in self.credential:
                    raise Invalid(f"{self.url} takes no API keys. Give a username and password.") from None
                elif wants_password and "plain" not in self.credential:
                    self.credential = {**self.credential, "plain": "yes"}
                else:
                    raise

    def answers(self) -> bool:
        try:
            self.write("ping")
        except (Away, Refused):
            return False
        return True

    def read(self, method: str, **params: Any) -> dict[str, Any]:
        return _patiently(lambda: self.write(method, **params))

    def write(self, method: str, **params: Any) -> dict[str, Any]:
        """Called only once, since a call whose answer was lost may have taken effect."""
        query = self._query(params)
        with request(self.url, f"/rest/{method}.view", trusted=self.trusted, params=query) as response:
            return self._answer(method, response, query)

    def download(self, remote_id: str, target: Path) -> None:
        def save() -> None:
            most_bytes = get_settings().max_audio_mb * MEGABYTE
            with self.open_audio(remote_id, {}) as response, target.open("wb") as file:
                body = read_body(self.url, response, most_bytes=most_bytes, most_s=LONGEST_DOWNLOAD_S)
                file.writelines(body)

        _patiently(save)

    @contextmanager
    def open_audio(self, remote_id: str, headers: Mapping[str, str]) -> Iterator[httpx.Response]:
        with ExitStack() as opened:
            try:
                response = opened.enter_context(self._audio("download", headers, id=remote_id))
            except Refused as refusal:
                if refusal.code != NOT_ALLOWED:
                    raise
                # Only where downloads are turned off, since some servers count a stream as a play.
                response = opened.enter_context(self._audio("stream", headers, id=remote_id, format="raw"))
            yield response

    @contextmanager
    def _audio(self, method: str, headers: Mapping[str, str], **params: Any) -> Iterator[httpx.Response]:
        query, path = self._query(params), f"/rest/{method}.view"
        with request(self.url, path, trusted=self.trusted, params=query, headers=headers) as response:
            media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
            past_the_end = response.status_code == 416
            if media_type.endswith("xml"):
                raise self._refusal(method, _xml_answer(self.url, response), query)
            if not past_the_end and (media_type.endswith(("json", "html")) or not response.is_success):
                self._answer(method, response, query)
                raise Away(f"{self.url} sent no audio.")
            yield response

    def _query(self, params: Mapping[str, Any]) -> dict[str, Any]:
        query = {"v": self.credential.get("version", VERSION), "c": "segue", "f": "json", **params}
        if "api_key" in self.credential:
            return query | {"apiKey": self.credential["api_key"]}
        password = self.credential["password"]
        if "plain" in self.credential:
            return query | {"u": self.username, "p": f"enc:{password.encode().hex()}"}
        salt = secrets.token_hex(8)
        return query | {"u": self.username, "s": salt, "t": token(password, salt)}

    def _answer(self, method: str, response: httpx.Response, query: Mapping[str, Any]) -> dict[str, Any]:
        answer = part(read_object(self.url, response), "subsonic-response")
        if not answer:
            raise Away(
                f"{self.url} does not answer as a Subsonic server does (status {response.status_code}). "
                "Give the address that your Subsonic apps use."
            )
        if answer.get("status") != "ok":
            raise self._refusal(method, answer, query)
        return answer

    def _refusal(self, method: str, answer: Mapping[str, Any], query: Mapping[str, Any]) -> Refused:
        error, version = part(answer, "error"), str(answer.get("version"))[:20]
        stated = str(error.get("code"))[:9]
        code = int(stated) if stated.isdecimal() else 0
        if code in LOGIN_ERRORS:
            return Refused(f"{self.url} {LOGIN_ERRORS[code]}.", code, version)
        words = str(error.get("message", ""))
        # Some servers quote the request.
        sent = [query[name].removeprefix("enc:") for name in ("p", "t") if name in query]
        for secret in (*sent, self.credential.get("api_key") or self.credential["password"]):
            words = words.replace(secret, "***")
        return Refused(f"{self.url} refused {method} with error {code}: {words[:200]!r}.", code, version)


def token(password: str, salt: str) -> str:
    return hashlib.md5((password + salt).encode(), usedforsecurity=False).hexdigest()


def entries(answer: Mapping[str, Any], container: str, name: str) -> list[dict[str, Any]]:
    """A list in an answer. Servers leave out an empty one, and old ones send a single item bare."""
    found = part(answer, container).get(name)
    return [item for item in (found if isinstance(found, list) else [found]) if isinstance(item, dict)]


def _xml_answer(url: str, response: httpx.Response) -> dict[str, Any]:
    body = b"".join(read_body(url, response, most_bytes=MEGABYTE, most_s=60))
    try:
        error = ElementTree.fromstring(body).find("{*}error")
    except ElementTree.ParseError:
        error = None
    return {"error": {} if error is None else error.attrib}


def _patiently(call: Callable[[], Result]) -> Result:
    for pause_s in PAUSES_S:
        try:
            return call()
        except Away as error:
            if error.wait_s > LONGEST_WAIT_S:
                raise
            time.sleep(max(pause_s, error.wait_s))
    return call()
