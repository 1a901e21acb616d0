"""Listing every track that a login can see."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from segue.core.errors import Invalid
from segue.core.values import MAX_DURATION_S, name_from_tag
from segue.formats.histories.fields import ListenError, optional_amount, optional_mbid, play_time
from segue.sources.servers.subsonic.client import LOGIN_ERRORS, Refused, Subsonic, entries

PAGE = 500
MOST_TRACKS = 1_000_000
LONGEST_ID = 600
STAR = 5
# What servers put where a file has no tag. Taken for a name, it would make one artist of all such files.
UNKNOWN = {
    "[unknown]",
    "[unknown artist]",
    "unknown artist",
    "[unknown album]",
    "[non-album tracks]",
    "unknown album",
}
NOT_MUSIC = ("podcast", "audiobook", "video")


class CannotPage(Invalid):
    pass


@dataclass(frozen=True, slots=True)
class Track:
    remote_id: str
    fingerprint: str
    artist: str | None
    title: str | None
    album: str | None
    mbid: str | None
    duration_s: float | None
    released: str | None
    plays: int
    played_at: int
    rating: int


def list_tracks(server: Subsonic, progress: Callable[[int], None]) -> list[Track]:
    try:
        tracks = _collect(_search_pages(server), progress)
    except (Refused, CannotPage) as error:
        if isinstance(error, Refused) and error.code in LOGIN_ERRORS:
            raise
        tracks = []
    # Only OpenSubsonic promises that an empty search finds everything.
    return tracks or _collect(_album_pages(server), progress)


def read_track(entry: Mapping[str, Any]) -> Track | None:
    """None for what is no song. A field that makes no sense is left out."""
    remote_id = id_of(entry)
    if (
        not remote_id
        or entry.get("isDir") is True
        or entry.get("isVideo") is True
        or entry.get("type") in NOT_MUSIC
    ):
        return None
    artist, album = (_known(_name(entry.get(field))) for field in ("artist", "album"))
    title, mbid = _name(entry.get("title")), optional_mbid(entry.get("musicBrainzId"))
    duration_s = optional_amount(entry.get("duration"), most=MAX_DURATION_S) or None
    year = int(optional_amount(entry.get("year"), most=9999) or 0)
    # With no artist, "Track 1" of three minutes could be any song; the size tells them apart.
    identity = (artist, title, album, mbid, duration_s, None if artist else entry.get("size"))
    return Track(
        remote_id=remote_id,
        fingerprint=hashlib.blake2b(repr(identity).encode(), digest_size=10).hexdigest(),
        artist=artist,
        title=title,
        album=album,
        mbid=mbid,
        duration_s=duration_s,
        released=f"{year}-01-01" if year >= 1000 else None,
        plays=int(optional_amount(entry.get("playCount")) or 0),
        played_at=_time(entry.get("played")),
        rating=STAR if entry.get("starred") else int(optional_amount(entry.get("userRating"), most=5) or 0),
    )


def id_of(entry: Mapping[str, Any]) -> str | None:
    """Ids are text, though some servers write them as numbers."""
    value = entry.get("id")
    text = str(value) if isinstance(value, str | int) else ""
    return text if 0 < len(text) <= LONGEST_ID and text.isprintable() else None


def _collect(pages: Iterator[list[dict[str, Any]]], progress: Callable[[int], None]) -> list[Track]:
    tracks: dict[str, Track] = {}
    for page in pages:
        tracks |= {track.remote_id: track for track in map(read_track, page) if track}
        progress(len(tracks))
    return list(tracks.values())


def _search_pages(server: Subsonic) -> Iterator[list[dict[str, Any]]]:
    def page(offset: int) -> list[dict[str, Any]]:
        answer = server.read(
            "search3", query="", artistCount=0, albumCount=0, songCount=PAGE, songOffset=offset
        )
        return entries(answer, "searchResult3", "song")

    return _pages(server, page)


def _album_pages(server: Subsonic) -> Iterator[list[dict[str, Any]]]:
    def page(offset: int) -> list[dict[str, Any]]:
        answer = server.read("getAlbumList2", type="alphabeticalByName", size=PAGE, offset=offset)
        return entries(answer, "albumList2", "album")

    seen = 0
    for albums in _pages(server, page):
        for album in albums:
            songs = entries(server.read("getAlbum", id=id_of(album)), "album", "song")
            seen += len(songs)
            _check_size(server, seen)
            yield songs


def _pages(server: Subsonic, page: Callable[[int], list[dict[str, Any]]]) -> Iterator[list[dict[str, Any]]]:
    """Servers cap the size of a page as they please, so only an empty one is the end."""
    offset, previous = 0, None
    while found := page(offset):
        if (ids := [id_of(entry) for entry in found]) == previous:
            raise CannotPage(f"{server.url} sends the same page at every offset, so it cannot be listed.")
        offset, previous = offset + len(found), ids
        _check_size(server, offset)
        yield found


def _check_size(server: Subsonic, size: int) -> None:
    if size > MOST_TRACKS:
        raise Invalid(f"{server.url} lists more than {MOST_TRACKS:,} songs, which is the limit for a sync.")


def _name(value: Any) -> str | None:
    return name_from_tag(str(value)) if type(value) in (str, int) else None


def _known(name: str | None) -> str | None:
    return None if name is None or name.lower() in UNKNOWN else name


def _time(value: Any) -> int:
    try:
        return int(play_time(value, "played") or 0)
    except ListenError:
        return 0
