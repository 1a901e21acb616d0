"""What Segue needs of a music server: its tracks with their activity, their audio, and playlists."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Self

import httpx

from segue.core.errors import Invalid
from segue.core.units import MEGABYTE
from segue.db.tables import Record
from segue.sources.connections.http import read_body
from segue.sources.connections.service import credential_of
from segue.sources.servers.tracks import Track


class Refused(Invalid):
    """The server's own error. It may pass, as when a disk is away or an id is stale."""


class Playlist(NamedTuple):
    id: str
    name: str
    comment: str = ""


@dataclass
class MusicServer(ABC):
    """One login. A method raises `Away` or `Refused` for what may pass, and `Invalid` for what will not."""

    # Names its connections, and begins the ids of the songs that it brings.
    kind: ClassVar[str]
    # Its play counts rise when a track starts, however soon it is then skipped.
    counts_skips: ClassVar[bool] = False

    url: str
    username: str | None
    credential: Mapping[str, str] = field(repr=False)
    trusted: bool

    @classmethod
    def of(cls, connection: Record) -> Self:
        return cls(connection.url, connection.username, credential_of(connection), connection.trusted)

    @abstractmethod
    def sign_in(self) -> None:
        """Check a new login, and leave in `credential` what is to be kept of it."""

    @abstractmethod
    def ping(self) -> None:
        """Raise unless the server is up and takes this login."""

    @abstractmethod
    def tracks(self) -> Iterator[Sequence[Track]]:
        """Every track that the login sees, a page at a time. One may come twice."""

    @abstractmethod
    def open_audio(
        self, track: str, headers: Mapping[str, str], *, to_play: bool
    ) -> AbstractContextManager[httpx.Response]:
        """The track's original file. Unless it is `to_play`, the server must not count it as a play."""

    @abstractmethod
    def cover(self, track: str, size: int) -> bytes | None:
        """The track's picture, or else its album's, about `size` pixels wide. None where there is none."""

    @abstractmethod
    def playlists(self) -> list[Playlist]:
        """The login's own."""

    @abstractmethod
    def create_playlist(self, name: str, tracks: Sequence[str]) -> None:
        """A private one, with some or all of these tracks."""

    @abstractmethod
    def name_playlist(self, playlist: str, name: str, comment: str) -> None:
        """A server that keeps no comments may drop it."""

    @abstractmethod
    def playlist_tracks(self, playlist: str) -> list[str]: ...

    @abstractmethod
    def fill_playlist(self, playlist: str, tracks: Sequence[str]) -> None:
        """Replace all its tracks."""

    @abstractmethod
    def delete_playlist(self, playlist: str) -> None: ...


def read_picture(url: str, response: httpx.Response) -> bytes:
    return b"".join(read_body(url, response, most_bytes=10 * MEGABYTE, most_s=30))


# By kind. Filled by `segue.sources.logins.wiring`.
SERVERS: dict[str, type[MusicServer]] = {}


def server_of(connection: Record) -> MusicServer:
    return SERVERS[connection.kind].of(connection)
