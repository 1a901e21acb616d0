"""Pages of Last.fm's `user.getRecentTracks`, as its API answers in JSON."""

from typing import Any

from segue.formats.histories.fields import optional_mbid, optional_name, part, play_time, required_name
from segue.formats.histories.listens import ParsedListen


def tracks_of(page: dict[str, Any]) -> list[Any] | None:
    """None if this is not a page. Some exporters drop its outer key, and one track comes without a list."""
    tracks = (part(page, "recenttracks") or page).get("track")
    if isinstance(tracks, dict) and "artist" in tracks and "name" in tracks:
        return [tracks]
    return tracks if isinstance(tracks, list) else None


def parse_track(track: dict[str, Any]) -> ParsedListen | None:
    """None for the track that is playing now, which has no date."""
    at = play_time(part(track, "date").get("uts"), "date.uts")
    if at is None:
        return None
    artist = part(track, "artist")
    return ParsedListen(
        at=at,
        # With `extended=1` the artist has a name in place of a text.
        artist=required_name(artist.get("#text") or artist.get("name"), "artist"),
        title=required_name(track.get("name"), "name"),
        album=optional_name(part(track, "album").get("#text"), "album"),
        mbid=optional_mbid(track.get("mbid")),
        source="lastfm",
    )
