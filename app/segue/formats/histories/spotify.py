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
from segue.formats.histories.listens import ParsedListen


@dataclass(frozen=True)
class Export:
    """An export's source name, and its keys."""

    source: str
    at: str
    ms_played: str
    artist: str
    title: str
    album: str

    def parse(self, record: dict[str, Any]) -> ParsedListen | None:
        """None for podcasts, audiobooks and short plays. Spotify's own `skipped` is too often wrong."""
        if record.get(self.title) is None or record.get(self.ms_played) is None:
            return None
        ms_played = optional_amount(record[self.ms_played])
        if ms_played is None:
            raise ListenError(f"{self.ms_played} is not a number of milliseconds.")
        at = play_time(record.get(self.at), self.at)
        if ms_played < SKIP_UNDER_MS or at is None:
            return None
        return ParsedListen(
            at=at,
            artist=required_name(record.get(self.artist), self.artist),
            title=required_name(record[self.title], self.title),
            album=optional_name(record.get(self.album), self.album),
            ms_played=int(ms_played),
            source=self.source,
        )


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
