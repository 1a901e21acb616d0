"""Services that have a preview clip for a song."""

import io
import re
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar
from urllib.parse import urlencode

from oauthlib import oauth1
from pydantic import BaseModel, ValidationError

from segue.db.tables import Record
from segue.library.songs.identity import same_recording
from segue.sources.fetching import pacing
from segue.sources.fetching.download import download, pause_host
from segue.sources.fetching.errors import FetchError, NoClip, TryAgain
from segue.sources.fetching.settings import FetchSettings, get_fetch_settings

Answer = TypeVar("Answer", bound=BaseModel)


@dataclass(frozen=True)
class Track:
    id: str
    artist: str | None
    title: str | None
    # For the manifest, so without any signature.
    url: str


class Provider(Protocol):
    """Both methods raise `NoClip` with the reason, or another `FetchError` where they cannot tell."""

    def find(self, song: Record) -> Track: ...

    def clip_url(self, track_id: str) -> str:
        """Good for one request, made now."""
        ...


class SevenDigital:
    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings

    def find(self, song: Record) -> Track:
        if not (track_id := _given_id(song, "7digital")):
            raise NoClip("The song has no `7digital` entry in provider_ids.")
        return Track(track_id, song.artist, song.title, self._unsigned_url(track_id))

    def clip_url(self, track_id: str) -> str:
        key, secret = self._settings.sevendigital_key, self._settings.sevendigital_secret
        assert key and secret
        signer = oauth1.Client(
            key.get_secret_value(), secret.get_secret_value(), signature_type=oauth1.SIGNATURE_TYPE_QUERY
        )
        signed: str = signer.sign(self._unsigned_url(track_id))[0]
        return signed

    def _unsigned_url(self, track_id: str) -> str:
        base, country = self._settings.sevendigital_url.rstrip("/"), self._settings.sevendigital_country
        return f"{base}/clip/{track_id}?country={country.upper()}"


class DeezerArtist(BaseModel):
    name: str


class DeezerAlbum(BaseModel):
    title: str | None = None


class DeezerTrack(BaseModel):
    id: int
    title: str
    artist: DeezerArtist
    duration: float = 0
    album: DeezerAlbum = DeezerAlbum()
    preview: str | None = None

    def as_song(self) -> dict[str, Any]:
        names = {"artist": self.artist.name, "title": self.title, "album": self.album.title}
        return names | {"duration_s": self.duration}


class DeezerSearch(BaseModel):
    data: list[DeezerTrack]


class DeezerFault(BaseModel):
    code: int = 0


class DeezerReply(BaseModel):
    error: DeezerFault | None = None


class Deezer:
    QUOTA, BUSY, NO_SUCH_ITEM = 4, 700, 800
    # The quota is counted over five seconds.
    QUOTA_PAUSE_BACKOFFS = 5
    # Guests and notes such as "Remastered" are spelled in many ways, so the search goes without them.
    EXTRAS = re.compile(r" (?:[(\[]|- |feat\.|ft\.|featuring ).*", re.IGNORECASE)

    def __init__(self, settings: FetchSettings) -> None:
        self._base = settings.deezer_url.rstrip("/")

    def find(self, song: Record) -> Track:
        track_id = _given_id(song, "deezer")
        track = self._ask(f"track/{track_id}", DeezerTrack) if track_id else self._search(song)
        url = self._preview(track).partition("?")[0]
        return Track(str(track.id), track.artist.name, track.title, url)

    def clip_url(self, track_id: str) -> str:
        return self._preview(self._ask(f"track/{track_id}", DeezerTrack))

    def _search(self, song: Record) -> DeezerTrack:
        if not (song.artist and song.title):
            raise NoClip("Deezer is searched by artist and title, and the song lacks one of them.")
        artist, title = (self.EXTRAS.sub("", name).replace('"', " ") for name in (song.artist, song.title))
        # The search by field misses songs that free text finds.
        for query in (f'artist:"{artist}" track:"{title}"', f"{artist} {title}"):
            hits = self._ask(f"search?{urlencode({'q': query})}", DeezerSearch).data
            if same := [hit for hit in hits if same_recording(hit.as_song(), song._asdict())]:
                break
        else:
            nearest = f" The nearest is {hits[0].title!r} by {hits[0].artist.name!r}." if hits else ""
            raise NoClip(f"Deezer has no track of this artist, title and length.{nearest}")
        if song.duration_s:
            same.sort(key=lambda hit: abs(hit.duration - song.duration_s))
        return next((hit for hit in same if hit.preview), same[0])

    def _preview(self, track: DeezerTrack) -> str:
        if not track.preview:
            raise NoClip(f"Deezer has no preview of its track {track.id}.")
        return track.preview

    def _ask(self, path: str, shape: type[Answer]) -> Answer:
        body = io.BytesIO()
        download(f"{self._base}/{path}", body, max_mb=2)
        # PostgreSQL cannot store a NUL.
        text = body.getvalue().replace(rb"\u0000", rb"\ufffd")
        try:
            # Deezer's errors come with the status 200.
            if (error := DeezerReply.model_validate_json(text).error) is None:
                return shape.model_validate_json(text)
        except ValidationError:
            raise TryAgain("Deezer's answer was not the JSON expected.") from None
        if error.code == self.NO_SUCH_ITEM:
            raise NoClip("Deezer has no such track.")
        if error.code in (self.QUOTA, self.BUSY):
            pause_host(self._base, self.QUOTA_PAUSE_BACKOFFS * pacing.backoff_s(1))
            raise TryAgain(f"Deezer is busy, or its quota is used up (error {error.code}).")
        raise FetchError(f"Deezer answered with its error {error.code}.")


def get_provider(name: str) -> Provider:
    settings = get_fetch_settings()
    if name not in settings.enabled_providers():
        raise FetchError(f"The clip comes from {name}, which this worker's SEGUE_FETCH_PROVIDERS leaves out.")
    return SevenDigital(settings) if name == "7digital" else Deezer(settings)


def _given_id(song: Record, provider: str) -> str | None:
    track_id = str((song.provider_ids or {}).get(provider, ""))
    if track_id and not re.fullmatch("-?[0-9]+", track_id):
        raise NoClip(f"The `{provider}` entry in provider_ids must be a track's number, not {track_id!r}.")
    return track_id or None
