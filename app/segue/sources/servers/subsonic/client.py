"""Calls to a Subsonic or OpenSubsonic server."""

import hashlib
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from xml.etree import ElementTree

import httpx
from more_itertools import sliced

from segue.core.errors import Invalid
from segue.core.units import MEGABYTE
from segue.formats.histories.fields import part
from segue.sources.connections.http import Away, patiently, quoted, read_body, read_object, request
from segue.sources.servers.protocol import MusicServer, Playlist, Refused, read_picture
from segue.sources.servers.subsonic.library import read_album, read_tracks
from segue.sources.servers.tracks import PAGE, CannotPage, Entry, Track, as_id, objects, pages_of

MISSING_PARAMETER, CLIENT_TOO_NEW, NO_TOKENS, NO_SUCH_AUTH, NOT_ALLOWED, NOT_FOUND = 10, 30, 41, 42, 50, 70
LOGIN_ERRORS = {
    40: "does not accept this username and password",
    NO_TOKENS: "does not accept this way of signing in",
    NO_SUCH_AUTH: "does not accept this way of signing in",
    44: "does not accept this API key",
}
VERSION = "1.16.1"
# The ids go in the query, and proxies commonly stop at 8 kB.
IDS_A_CALL = 50


class Failure(Refused):
    """The server's own error, which it sends with HTTP 200."""

    def __init__(self, message: str, code: int, version: str) -> None:
        super().__init__(message)
        self.code, self.version = code, version


class Subsonic(MusicServer):
    """`credential` has `api_key`; or `password`, with `plain` where the server takes no tokens. It has
    `version` for an older server."""

    kind = "subsonic"

    def sign_in(self) -> None:
        while True:
            try:
                self.ping()
                return
            except Failure as refusal:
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

    def ping(self) -> None:
        self._write("ping")

    def tracks(self) -> Iterator[Sequence[Track]]:
        albums, found = self._albums(), False
        with _unless_unsupported():
            for page in pages_of(self.url, self._songs_at, "id"):
                found = True
                yield read_tracks(page, albums)
            if found:
                return
        # Only OpenSubsonic promises that an empty search finds everything.
        for page in pages_of(self.url, self._albums_at, "id"):
            for album in page:
                yield read_tracks(self._list("getAlbum", "album", "song", id=as_id(album.get("id"))), albums)

    @contextmanager
    def open_audio(
        self, track: str, headers: Mapping[str, str], *, to_play: bool
    ) -> Iterator[httpx.Response]:
        with ExitStack() as opened:
            try:
                response = opened.enter_context(self._file("download", headers, id=track))
            except Failure as refusal:
                if refusal.code != NOT_ALLOWED:
                    raise
                # Only OpenSubsonic promises not to count a stream as a play.
                if not to_play and self._write("ping").get("openSubsonic") is not True:
                    raise Invalid(
                        f"{self.url} allows this login no downloads, and would count a stream as a play. "
                        "Allow downloads there, then run `segue connect sync`; or scan its music folder."
                    ) from None
                response = opened.enter_context(self._file("stream", headers, id=track, format="raw"))
            yield response

    def cover(self, track: str, size: int) -> bytes | None:
        try:
            if not (picture := as_id(part(self._write("getSong", id=track), "song").get("coverArt"))):
                return None
            with self._file("getCoverArt", {}, id=picture, size=size) as response:
                return read_picture(self.url, response)
        except Failure as refusal:
            if refusal.code != NOT_FOUND:
                raise
            return None

    def playlists(self) -> list[Playlist]:
        # The listing also holds other people's public playlists, which an admin's login could change.
        me = self.username and self.username.casefold()
        return [
            Playlist(playlist_id, str(found.get("name")), str(found.get("comment", "")))
            for found in self._list("getPlaylists", "playlists", "playlist")
            if (playlist_id := as_id(found.get("id")))
            and (not me or str(found.get("owner") or me).casefold() == me)
        ]

    def create_playlist(self, name: str, tracks: Sequence[str]) -> None:
        # Supysonic cannot rename a playlist that has never had a song.
        self._write("createPlaylist", name=name, songId=tracks[:IDS_A_CALL])

    def name_playlist(self, playlist: str, name: str, comment: str) -> None:
        self._write("updatePlaylist", playlistId=playlist, name=name, comment=comment)

    def playlist_tracks(self, playlist: str) -> list[str]:
        return [str(entry.get("id")) for entry in self._list("getPlaylist", "playlist", "entry", id=playlist)]

    def fill_playlist(self, playlist: str, tracks: Sequence[str]) -> None:
        self._write("createPlaylist", playlistId=playlist, songId=tracks[:IDS_A_CALL])
        for more in sliced(tracks[IDS_A_CALL:], IDS_A_CALL):
            self._write("updatePlaylist", playlistId=playlist, songIdToAdd=more)

    def delete_playlist(self, playlist: str) -> None:
        self._write("deletePlaylist", id=playlist)

    def _songs_at(self, offset: int) -> list[Entry]:
        counts = {"artistCount": 0, "albumCount": 0, "songCount": PAGE}
        return self._list("search3", "searchResult3", "song", query="", **counts, songOffset=offset)

    def _albums(self) -> dict[str | None, Entry]:
        albums: dict[str | None, Entry] = {}
        with _unless_unsupported():
            for page in pages_of(self.url, self._albums_at, "id"):
                albums |= {as_id(album.get("id")): read_album(album) for album in page}
        return albums

    def _albums_at(self, offset: int) -> list[Entry]:
        page = {"type": "alphabeticalByName", "size": PAGE, "offset": offset}
        return self._list("getAlbumList2", "albumList2", "album", **page)

    def _list(self, method: str, container: str, name: str, /, **params: Any) -> list[Entry]:
        return objects(part(patiently(lambda: self._write(method, **params)), container).get(name))

    def _write(self, method: str, **params: Any) -> dict[str, Any]:
        """Called only once, since a call whose answer was lost may have taken effect."""
        query = self._query(params)
        with request(self.url, f"/rest/{method}.view", trusted=self.trusted, params=query) as response:
            return self._answer(method, response, query)

    @contextmanager
    def _file(self, method: str, headers: Mapping[str, str], **params: Any) -> Iterator[httpx.Response]:
        query, path = self._query(params), f"/rest/{method}.view"
        with request(self.url, path, trusted=self.trusted, params=query, headers=headers) as response:
            media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
            past_the_end = response.status_code == 416
            if media_type.endswith("xml"):
                raise self._refusal(method, _xml_answer(self.url, response), query)
            if not past_the_end and (media_type.endswith(("json", "html")) or not response.is_success):
                self._answer(method, response, query)
                raise Away(f"{self.url} sent no file.")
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

    def _refusal(self, method: str, answer: Mapping[str, Any], query: Mapping[str, Any]) -> Failure:
        error, version = part(answer, "error"), str(answer.get("version"))[:20]
        stated = str(error.get("code"))[:9]
        code = int(stated) if stated.isdecimal() else 0
        if code in LOGIN_ERRORS:
            return Failure(f"{self.url} {LOGIN_ERRORS[code]}.", code, version)
        sent = [query[name].removeprefix("enc:") for name in ("p", "t") if name in query]
        words = quoted(
            error.get("message", ""), [*sent, self.credential.get("api_key") or self.credential["password"]]
        )
        return Failure(f"{self.url} refused {method} with error {code}: {words}.", code, version)


@contextmanager
def _unless_unsupported() -> Iterator[None]:
    try:
        yield
    except (Failure, CannotPage) as error:
        if isinstance(error, Failure) and error.code in LOGIN_ERRORS:
            raise


def token(password: str, salt: str) -> str:
    return hashlib.md5((password + salt).encode(), usedforsecurity=False).hexdigest()


def _xml_answer(url: str, response: httpx.Response) -> dict[str, Any]:
    body = b"".join(read_body(url, response, most_bytes=MEGABYTE, most_s=60))
    try:
        error = ElementTree.fromstring(body).find("{*}error")
    except ElementTree.ParseError:
        error = None
    return {"error": {} if error is None else error.attrib}
