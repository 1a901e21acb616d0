"""Places outside Segue where a listener's mixes are kept as playlists."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from sqlalchemy import Connection


@dataclass(frozen=True)
class PlaylistTarget:
    """Each function takes a listener's key, and does nothing for one who has no such target."""

    # The keys of the songs that it can play.
    songs: Callable[[Connection, int], Collection[int]]
    # Queues the work that brings its playlists in line with the mixes.
    update: Callable[[Connection, int], None]


# Filled by `segue.server.wiring`.
PLAYLIST_TARGETS: list[PlaylistTarget] = []


def songs_for_playlists(db: Connection, user_key: int) -> set[int] | None:
    """None where the listener has no target, or none with songs."""
    return {key for target in PLAYLIST_TARGETS for key in target.songs(db, user_key)} or None


def update_playlists(db: Connection, user_key: int) -> None:
    for target in PLAYLIST_TARGETS:
        target.update(db, user_key)
