"""A listen as ListenBrainz exports it, and as scrobblers submit it."""

from typing import Any

from segue.formats.histories.fields import (
    ListenError,
    optional_amount,
    optional_mbid,
    optional_name,
    part,
    play_time,
    required_name,
)
from segue.formats.histories.listens import ParsedListen


def parse_listen(record: Any, *, source: str = "listenbrainz") -> ParsedListen:
    track = part(record, "track_metadata")
    if not track:
        raise ListenError("A listen must be an object with track_metadata.")
    at = play_time(record.get("listened_at"), "listened_at")
    if at is None:
        raise ListenError("listened_at is missing, or in 1970.")
    info, server_match = part(track, "additional_info"), part(track, "mbid_mapping")
    duration_ms = optional_amount(info.get("duration_ms"))
    return ParsedListen(
        at=at,
        artist=required_name(track.get("artist_name"), "artist_name"),
        title=required_name(track.get("track_name"), "track_name"),
        album=optional_name(track.get("release_name"), "release_name"),
        mbid=optional_mbid(info.get("recording_mbid")) or optional_mbid(server_match.get("recording_mbid")),
        duration_s=duration_ms / 1000 if duration_ms else optional_amount(info.get("duration")) or None,
        source=source,
    )
