"""The songs in a Subsonic answer. The lists, and most fields beyond the names, are OpenSubsonic's."""

from collections.abc import Iterable, Mapping
from typing import Any

from segue.formats.histories.fields import optional_amount, part
from segue.sources.servers.tracks import FAVOURITE, Entry, Track, as_id, make_track, objects

NOT_MUSIC = ("podcast", "audiobook", "video")


def read_album(album: Entry) -> Entry:
    """What only a song's album says of it."""
    day = part(album, "originalReleaseDate")
    year, month, date = (
        int(optional_amount(day.get(name), most=9999) or 0) for name in ("year", "month", "day")
    )
    return {"artist": album.get("artist"), "released": year and f"{year}-{month or 1:02}-{date or 1:02}"}


def read_tracks(entries: Iterable[Entry], albums: Mapping[str | None, Entry]) -> list[Track]:
    return [
        _read_track(remote_id, entry, albums.get(as_id(entry.get("albumId")), {}))
        for entry in entries
        if (remote_id := as_id(entry.get("id")))
        and entry.get("isDir") is not True
        and entry.get("isVideo") is not True
        and entry.get("type") not in NOT_MUSIC
    ]


def _read_track(remote_id: str, entry: Entry, album: Entry) -> Track:
    artists = [(artist.get("id"), artist.get("name")) for artist in objects(entry.get("artists"))]
    composers = [
        part(one, "artist") for one in objects(entry.get("contributors")) if one.get("role") == "composer"
    ]
    tags = {
        "artist": entry.get("artist"),
        "artists": [name for _, name in artists],
        "title": entry.get("title"),
        "album": entry.get("album"),
        "album_artist": entry.get("displayAlbumArtist")
        or _joined(objects(entry.get("albumArtists")))
        or album.get("artist"),
        "composer": entry.get("displayComposer") or _joined(composers),
        "track": entry.get("track"),
        "disc": entry.get("discNumber"),
        "genre_tags": [genre.get("name") for genre in objects(entry.get("genres"))] or entry.get("genre"),
        "moods": entry.get("moods"),
        "released": album.get("released") or entry.get("year"),
        "bpm": entry.get("bpm"),
        "isrc": entry.get("isrc"),
        "mbid": entry.get("musicBrainzId"),
        "duration_s": entry.get("duration"),
    }
    return make_track(
        remote_id,
        tags,
        artists=artists or [(entry.get("artistId"), entry.get("artist"))],
        size=entry.get("size"),
        plays=entry.get("playCount"),
        played_at=entry.get("played"),
        rating=FAVOURITE
        if entry.get("starred")
        else int(optional_amount(entry.get("userRating"), most=5) or 0),
    )


def _joined(artists: Iterable[dict[str, Any]]) -> str:
    return ", ".join(name for artist in artists if isinstance(name := artist.get("name"), str))
