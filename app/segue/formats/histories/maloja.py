"""Maloja's export: one object, with every scrobble in its `scrobbles`."""

import re
from typing import Any

from segue.formats.histories.fields import (
    BETWEEN_ARTISTS,
    optional_amount,
    optional_name,
    part,
    play_time,
    required_name,
)
from segue.formats.histories.listens import ParsedListen

BEFORE_SCROBBLES = re.compile(r'\s*\{\s*(?:"maloja"\s*:\s*\{[^{}]*\}\s*,\s*)?"scrobbles"\s*:\s*(?=\[)')


def parse_scrobble(record: dict[str, Any]) -> ParsedListen | None:
    at, track = play_time(record.get("time"), "time"), part(record, "track")
    if at is None:
        return None
    artists = track.get("artists")
    if isinstance(artists, list):
        artists = BETWEEN_ARTISTS.join(filter(None, (optional_name(name, "artists") for name in artists)))
    # In older exports, an album had a `name`.
    album = part(track, "album").get("albumtitle") or part(track, "album").get("name")
    seconds_played = optional_amount(record.get("duration"))
    return ParsedListen(
        at=at,
        artist=required_name(artists, "artists"),
        title=required_name(track.get("title"), "title"),
        album=optional_name(album, "albumtitle"),
        ms_played=round(1000 * seconds_played) if seconds_played else None,
        duration_s=optional_amount(track.get("length")) or None,
        source="maloja",
    )
