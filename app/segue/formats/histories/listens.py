"""One listen, whatever export it came from."""

from dataclasses import dataclass

from segue.core.listen import Listen


@dataclass(frozen=True)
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

    def by(self, user: str) -> Listen:
        return Listen(user, **vars(self))
