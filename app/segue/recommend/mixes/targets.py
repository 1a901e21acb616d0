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
    # The keys of the songs that only other listeners' servers hold. It answers for every listener.
    out_of_reach: Callable[[Connection, int], Collection[int]] = lambda db, user_key: ()


# Filled by `segue.server.wiring`.
PLAYLIST_TARGETS: list[PlaylistTarget] = []


def songs_for_playlists(db: Connection, user_key: int) -> set[int] | None:
    """None where the listener has no target, or none with songs."""
    return {key for target in PLAYLIST_TARGETS for key in target.songs(db, user_key)} or None


def songs_out_of_reach(db: Connection, user_key: int | None) -> set[int]:
    """A listener who is not known yet has no server, as no key is 0."""
    return {key for target in PLAYLIST_TARGETS for key in target.out_of_reach(db, user_key or 0)}


def update_playlists(db: Connection, user_key: int) -> None:
    for target in PLAYLIST_TARGETS:
        target.update(db, user_key)
