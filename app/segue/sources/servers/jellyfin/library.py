"""The songs in a Jellyfin answer."""

import math
import re
from collections.abc import Iterable
from typing import Any

from segue.formats.histories.fields import optional_amount, part
from segue.sources.servers.tracks import FAVOURITE, Entry, Track, make_track, objects

TICKS_A_SECOND = 10_000_000
# What a listing leaves out unless it is asked.
FIELDS = "ProviderIds,Genres,People,Path"


def guid(value: Any) -> str | None:
    """As Jellyfin writes it, without dashes. Nothing else may go into the path of a call."""
    text = str(value).replace("-", "").lower()
    return text if re.fullmatch("[0-9a-f]{32}", text) else None


def read_tracks(items: Iterable[Entry]) -> list[Track]:
    return [
        _read_track(remote_id, item)
        for item in items
        if (remote_id := guid(item.get("Id"))) and item.get("Type") == "Audio"
    ]


def _read_track(remote_id: str, item: Entry) -> Track:
    activity, ids = part(item, "UserData"), part(item, "ProviderIds")
    composers = [
        person.get("Name") for person in objects(item.get("People")) if person.get("Type") == "Composer"
    ]
    ticks = optional_amount(item.get("RunTimeTicks"), most=math.inf) or 0
    tags = {
        "artist": _joined(item.get("Artists")) or item.get("AlbumArtist"),
        "artists": item.get("Artists"),
        "title": item.get("Name"),
        "album": item.get("Album"),
        "album_artist": item.get("AlbumArtist"),
        "composer": _joined(composers),
        "track": item.get("IndexNumber"),
        "disc": item.get("ParentIndexNumber"),
        "genre_tags": item.get("Genres"),
        "released": _released(item),
        # `MusicBrainzTrack` is another id, of the track on one release.
        "mbid": ids.get("MusicBrainzRecording"),
        "duration_s": round(ticks / TICKS_A_SECOND, 1),
    }
    return make_track(
        remote_id,
        tags,
        artists=[(guid(artist.get("Id")), artist.get("Name")) for artist in objects(item.get("ArtistItems"))],
        size=item.get("Path"),
        plays=activity.get("PlayCount"),
        played_at=activity.get("LastPlayedDate"),
        rating=_rating(activity),
    )


def _joined(names: Any) -> str:
    return ", ".join(name for name in names if isinstance(name, str)) if isinstance(names, list) else ""


def _released(item: Entry) -> Any:
    """The date is midnight where the server is, which in UTC may fall in the year before."""
    day, year = item.get("PremiereDate"), item.get("ProductionYear")
    return day if day and str(day).startswith(str(year or "")) else year


def _rating(activity: Entry) -> int:
    """Jellyfin rates from 0 to 10, and stores a dislike as 1."""
    if activity.get("IsFavorite") is True:
        return FAVOURITE
    stated = optional_amount(activity.get("Rating"), most=10)
    return 0 if stated is None else max(math.ceil(stated / 2), 1)
