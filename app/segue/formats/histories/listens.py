"""One listen, whatever export it came from, and what else a record can turn out to be."""

from dataclasses import dataclass

from segue.core.listen import Listen
from segue.core.values import SKIP_UNDER_MS
from segue.formats.histories.fields import ListenError


@dataclass(slots=True)
class ParsedListen:
    """All that is kept of a record: addresses, devices and account names never get this far."""

    at: float
    """Unix seconds: the start of the play or, from Spotify, its end."""
    artist: str
    title: str
    source: str
    """Exports that stamp one listen differently are different sources, even from one service."""
    album: str | None = None
    mbid: str | None = None
    ms_played: int | None = None
    duration_s: float | None = None
    skipped: bool | None = None
    """None leaves it to `ms_played`."""
    reported_at: float | None = None
    """For a play made offline, the later time at which its service learned of it."""

    @property
    def is_skip(self) -> bool:
        if self.skipped is not None:
            return self.skipped
        return self.ms_played is not None and self.ms_played < SKIP_UNDER_MS

    def by(self, user: str) -> Listen:
        return Listen(
            user,
            self.source,
            artist=self.artist,
            title=self.title,
            album=self.album,
            mbid=self.mbid,
            at=self.at,
            ms_played=self.ms_played,
            duration_s=self.duration_s,
            skipped=self.skipped,
        )


class Private:
    """A play in a private session, which its listener chose to keep out of their taste."""


@dataclass(frozen=True)
class Note:
    """What the reader assumed or left out, for the user to check."""

    text: str


Outcome = ParsedListen | ListenError | Private | Note | None
"""None is a record that is rightly no listen, such as a podcast."""
