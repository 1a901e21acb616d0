"""Calls to a Jellyfin server, as one of its users."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import quote

import httpx

from segue.core.errors import Invalid
from segue.formats.histories.fields import part
from segue.sources.connections.http import VERSION, Away, patiently, read_object, request
from segue.sources.servers.jellyfin.library import FIELDS, guid, read_tracks
from segue.sources.servers.protocol import MusicServer, Playlist, Refused, read_picture
from segue.sources.servers.tracks import PAGE, Entry, Track, objects, pages_of


class Failure(Refused):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Jellyfin(MusicServer):
    """`credential` has `device` and `password`. Signing in swaps the password for `token` and `user`."""

    kind = "jellyfin"
    counts_skips = True

    def sign_in(self) -> None:
        login = {"Username": self.username, "Pw": self.credential["password"]}
        try:
            answer = self._call("POST", "/Users/AuthenticateByName", json=login)
        except Failure as refusal:
            if refusal.status in (401, 403):
                raise Invalid(f"{self.url} does not accept this username and password.") from None
            raise self._not_jellyfin() from None
        token, user = answer.get("AccessToken"), guid(part(answer, "User").get("Id"))
        if not (isinstance(token, str) and user):
            raise self._not_jellyfin()
        self.credential = {"device": self.credential["device"], "token": token, "user": user}

    def ping(self) -> None:
        if "Id" not in self._call("GET", "/Users/Me"):
            raise self._not_jellyfin()

    def tracks(self) -> Iterator[Sequence[Track]]:
        # A track that is added meanwhile goes at the end, and moves no other to a page already read.
        return map(read_tracks, self._pages("Audio", fields=FIELDS, sortBy="DateCreated,SortName"))

    @contextmanager
    def open_audio(
        self, track: str, headers: Mapping[str, str], *, to_play: bool
    ) -> Iterator[httpx.Response]:
        # Unlike `Download`, it needs no permission and writes nothing to the activity log.
        with self._request("GET", f"/Items/{_in_path(track)}/File", headers=headers) as response:
            if response.headers.get("content-type", "").startswith("text/html"):
                raise Away(f"{self.url} sent no audio.")
            yield response

    def cover(self, track: str, size: int) -> bytes | None:
        try:
            item = self._call("GET", f"/Items/{_in_path(track)}")
            if not (owner := track if "Primary" in part(item, "ImageTags") else guid(item.get("AlbumId"))):
                return None
            path = f"/Items/{_in_path(owner)}/Images/Primary"
            with self._request("GET", path, headers={}, params={"maxWidth": size}) as response:
                return read_picture(self.url, response)
        except Failure as refusal:
            if refusal.status != 404:
                raise
            return None

    def playlists(self) -> list[Playlist]:
        return [
            Playlist(playlist, str(item.get("Name")))
            for page in self._pages("Playlist", sortBy="DateCreated,SortName")
            for item in page
            if item.get("Type") == "Playlist" and (playlist := guid(item.get("Id"))) and self._owns(playlist)
        ]

    def create_playlist(self, name: str, tracks: Sequence[str]) -> None:
        body = {"Name": name, "Ids": tracks, "UserId": self.credential["user"], "MediaType": "Audio"}
        self._call("POST", "/Playlists", json=body | {"IsPublic": False})

    def name_playlist(self, playlist: str, name: str, comment: str) -> None:
        self._call("POST", f"/Playlists/{_in_path(playlist)}", json={"Name": name})

    def playlist_tracks(self, playlist: str) -> list[str]:
        items = self._items(f"/Playlists/{_in_path(playlist)}/Items")
        return [guid(item.get("Id")) or "" for item in items]

    def fill_playlist(self, playlist: str, tracks: Sequence[str]) -> None:
        self._call("POST", f"/Playlists/{_in_path(playlist)}", json={"Ids": tracks})

    def delete_playlist(self, playlist: str) -> None:
        """The same call deletes a song or a whole library, with its files, so the item is checked first."""
        path = f"/Items/{_in_path(playlist)}"
        if self._call("GET", path).get("Type") != "Playlist" or not self._owns(playlist):
            raise Invalid(
                f"The item {playlist} on {self.url} is no playlist of this login, and was left alone."
            )
        self._call("DELETE", path)

    def _owns(self, playlist: str) -> bool:
        """No answer names a playlist's owner, but only the owner may see who it is shared with."""
        try:
            patiently(partial(self._call, "GET", f"/Playlists/{_in_path(playlist)}/Users"))
        except Failure as refusal:
            if refusal.status not in (403, 404):
                raise
            return False
        return True

    def _pages(self, item_type: str, **params: str) -> Iterator[list[Entry]]:
        query = {"includeItemTypes": item_type, "recursive": True, "enableTotalRecordCount": False, **params}
        return pages_of(self.url, lambda at: self._items("/Items", **query, startIndex=at, limit=PAGE), "Id")

    def _items(self, path: str, **params: Any) -> list[Entry]:
        params |= {"userId": self.credential["user"], "enableImages": False}
        answer = patiently(partial(self._call, "GET", path, params=params))
        if not isinstance(answer.get("Items"), list):
            raise self._not_jellyfin()
        return objects(answer["Items"])

    def _call(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        with self._request(method, path, headers={}, **options) as response:
            return read_object(self.url, response)

    @contextmanager
    def _request(
        self, method: str, path: str, *, headers: Mapping[str, str], **options: Any
    ) -> Iterator[httpx.Response]:
        who = {
            "Client": "Segue",
            "Device": "Segue",
            "DeviceId": self.credential["device"],
            "Version": VERSION,
        }
        who["Token"] = self.credential.get("token", "")
        fields = ", ".join(f'{name}="{quote(value)}"' for name, value in who.items() if value)
        headers = {**headers, "Authorization": f"MediaBrowser {fields}"}
        with request(
            self.url, path, trusted=self.trusted, method=method, headers=headers, **options
        ) as response:
            status = response.status_code
            if status == 401:
                raise Failure(f"{self.url} no longer accepts Segue's login. Connect again.", status)
            # A range past the end of a file is for the player to hear of.
            if not response.is_success and status != 416:
                raise Failure(f"{self.url} refused {method} {path} with status {status}.", status)
            yield response

    def _not_jellyfin(self) -> Away:
        return Away(
            f"{self.url} does not answer as Jellyfin does. Give the address that your Jellyfin apps use."
        )


def _in_path(item: str) -> str:
    if not (checked := guid(item)):
        raise Refused(f"{item!r} is not a Jellyfin id.")
    return checked
