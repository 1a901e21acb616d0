"""Places outside Segue where a listener's mixes are kept as playlists."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection

from segue.recommend.lists.song_keys import SongKeys


@dataclass(frozen=True)
class PlaylistTarget:
    """Each function takes a listener's key, and does nothing for one who has no such target."""

    # Those that it can play.
    songs: Callable[[Connection, int], SongKeys]
    # Queues the work that brings its playlists in line with the mixes.
    update: Callable[[Connection, int], None]
    # The songs that only other listeners' servers hold. It answers for every listener.
    out_of_reach: Callable[[Connection, int], SongKeys] = lambda db, user_key: SongKeys()


# Filled by `segue.server.wiring`.
PLAYLIST_TARGETS: list[PlaylistTarget] = []


def songs_for_playlists(db: Connection, user_key: int) -> SongKeys | None:
    """None where the listener has no target, or none with songs."""
    return SongKeys.joined(target.songs(db, user_key) for target in PLAYLIST_TARGETS) or None


def songs_out_of_reach(db: Connection, user_key: int | None) -> SongKeys:
    """A listener who is not known yet has no server, as no key is 0."""
    return SongKeys.joined(target.out_of_reach(db, user_key or 0) for target in PLAYLIST_TARGETS)


def update_playlists(db: Connection, user_key: int) -> None:
    for target in PLAYLIST_TARGETS:
        target.update(db, user_key)
