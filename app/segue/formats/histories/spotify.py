"""Spotify's two exports: the account data, and the extended streaming history."""

from dataclasses import dataclass
from typing import Any

from segue.core.values import SKIP_UNDER_MS
from segue.formats.histories.fields import (
    ListenError,
    optional_amount,
    optional_name,
    play_time,
    required_name,
)
from segue.formats.histories.listens import ParsedListen, Private

LATE_REPORT_S = 60


@dataclass(frozen=True)
class Export:
    """An export's source name, and its keys."""

    source: str
    at: str
    ms_played: str
    artist: str
    title: str
    album: str

    def parse(self, record: dict[str, Any]) -> ParsedListen | Private | None:
        """None for podcasts and audiobooks. The time played tells a skip, as `skipped` is too often wrong."""
        if record.get("incognito_mode") is True:
            return Private()
        if record.get(self.title) is None or record.get(self.ms_played) is None:
            return None
        ms_played = optional_amount(record[self.ms_played])
        if ms_played is None:
            raise ListenError(f"{self.ms_played} is not a number of milliseconds.")
        at = play_time(record.get(self.at), self.at)
        # A song that never started, or a jingle that ran to its end, says nothing of taste.
        if (
            at is None
            or not ms_played
            or (ms_played < SKIP_UNDER_MS and record.get("reason_end") == "trackdone")
        ):
            return None
        offline_end = _offline_end(record, ms_played, reported_at=at)
        return ParsedListen(
            at=offline_end or at,
            reported_at=offline_end and at,
            artist=required_name(record.get(self.artist), self.artist),
            title=required_name(record[self.title], self.title),
            album=optional_name(record.get(self.album), self.album),
            ms_played=int(ms_played),
            source=self.source,
        )


def _offline_end(record: dict[str, Any], ms_played: float, *, reported_at: float) -> float | None:
    """Plays made offline all bear the time at which the device came back, and their start in another key."""
    try:
        start = play_time(record.get("offline_timestamp"), "") if record.get("offline") is True else None
    except ListenError:
        return None
    end = start and start + ms_played / 1000
    return end if end and end < reported_at - LATE_REPORT_S else None


ACCOUNT_DATA = Export(
    source="spotify",
    at="endTime",
    ms_played="msPlayed",
    artist="artistName",
    title="trackName",
    album="albumName",
)
EXTENDED = Export(
    source="spotify-extended",
    at="ts",
    ms_played="ms_played",
    artist="master_metadata_album_artist_name",
    title="master_metadata_track_name",
    album="master_metadata_album_album_name",
)

AS_TABLE = Export(
    source="spotify-table", at="at", ms_played="ms_played", artist="artist", title="title", album="album"
)
