"""Play counts, stars and ratings, from a listener's tracks to their row for each song."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection, case, exists, func, literal, select, update

from segue.core.units import DAY_S
from segue.db.tables import Record, listens, plays
from segue.db.upserts import upsert
from segue.library.listeners.service import touch_users
from segue.library.listeners.totals import later, recount
from segue.library.songs.service import mark_played
from segue.sources.servers.protocol import SERVERS
from segue.sources.servers.tables import links
from segue.sources.servers.tracks import Track

# A listener who has scrobbled this lately is taken to scrobble all that they hear.
SCROBBLED_WITHIN_S = 14 * DAY_S


@dataclass
class Activity:
    """What the listener's servers say of one song, over all its copies there."""

    song_key: int = 0
    plays: int = 0
    played_at: int = 0
    rating: int = 0
    # A rating that is merely absent may have been lost with the server's old ids, so it clears nothing.
    rating_withdrawn: bool = False
    # Those whose count or rating is not what their link remembers.
    changed: list[Track] = field(default_factory=list)

    def differs_from(self, row: Record | None) -> bool:
        if row is None:
            return bool(self.plays or self.rating)
        rerated = self.rating not in (0, row.rating) and (row.rating_synced or not row.rating)
        return bool(self.changed or rerated or self.plays > row.synced or self.played_at > row.last_played)


def new_activity(db: Connection, connection: Record, tracks: Sequence[Track]) -> list[Activity]:
    user_key = connection.user_key
    every_link = db.execute(select(links).where(links.c.user_key == user_key)).all()
    linked = {link.remote_id: link for link in every_link if link.kind == connection.kind}
    stored = {row.song_key: row for row in db.execute(select(plays).where(plays.c.user_key == user_key))}
    scrobbles = _scrobbles_by_song(db, user_key) if SERVERS[connection.kind].counts_skips else None
    by_song: dict[int, Activity] = defaultdict(Activity)
    for track in tracks:
        link = linked[track.remote_id]
        song = by_song[link.song_key]
        song.song_key = link.song_key
        if scrobbles is not None and track.plays > link.plays:
            # The link keeps the count from before the scrobbles. Of the starts since, they tell the plays.
            heard = min(track.plays - link.plays, scrobbles[link.song_key])
            scrobbles[link.song_key] -= heard
            song.plays += heard
            track = replace(track, plays=link.plays, played_at=0)
        song.plays += track.plays
        # Some servers give no times, but a count that has risen was played since the last sync.
        just_played = not track.played_at and track.plays > link.plays
        song.played_at = max(song.played_at, int(time.time()) if just_played else track.played_at)
        song.rating = max(song.rating, track.rating)
        song.rating_withdrawn |= link.rating > 0 and not track.rating
        if (track.plays, track.rating) != (link.plays, link.rating):
            song.changed.append(track)
    for link in every_link:
        if link.kind != connection.kind and (shared := by_song.get(link.song_key)) and not link.missed:
            shared.plays, shared.rating = shared.plays + link.plays, max(shared.rating, link.rating)
    return [song for key, song in sorted(by_song.items()) if song.differs_from(stored.get(key))]


def save_activity(db: Connection, connection: Record, batch: Sequence[Activity]) -> None:
    user_key = connection.user_key
    for rated in (True, False):
        some = [song for song in batch if bool(song.rating or song.rating_withdrawn) == rated]
        columns: dict[str, list[Any]] = {
            "user_key": [user_key] * len(some),
            "song_key": [song.song_key for song in some],
            "synced": [song.plays for song in some],
            "last_played": [song.played_at for song in some],
            "rating": [song.rating for song in some],
            "rating_synced": [song.rating > 0 for song in some],
        }
        upsert(db, plays, columns, update=_counts_and_rating if rated else _counts)
    changed = [(song.song_key, track) for song in batch for track in song.changed]
    columns = {"user_key": [user_key] * len(changed), "song_key": [key for key, _ in changed]}
    columns["kind"] = [connection.kind] * len(changed)
    for name in ("remote_id", "fingerprint", "plays", "rating"):
        columns[name] = [getattr(track, name) for _, track in changed]
    upsert(db, links, columns, update=("plays", "rating"))
    mark_played(db, [song.song_key for song in batch if song.plays])
    touch_users(db, [user_key])


def take_back(db: Connection, moved: Sequence[tuple[Record, Track]]) -> None:
    """Take from a song what came to it through a link whose track has gone to another song."""
    for link, track in moved:
        changes: dict[str, Any] = {"synced": later(plays.c.synced - link.plays, literal(0))}
        changes["last_played"] = case((plays.c.last_played == track.played_at, 0), else_=plays.c.last_played)
        row = update(plays).where(plays.c.user_key == link.user_key, plays.c.song_key == link.song_key)
        db.execute(row.values(changes))
        if link.rating:
            db.execute(row.where(plays.c.rating_synced).values(rating=0, rating_synced=False))
    recount(db, {(link.user_key, link.song_key) for link, _ in moved})


def _scrobbles_by_song(db: Connection, user_key: int) -> Counter[int] | None:
    """None for a listener who does not scrobble."""
    scrobbled = listens.c.user_key == user_key, listens.c.source.startswith("scrobble"), ~listens.c.skipped
    if not db.scalar(select(exists().where(*scrobbled, listens.c.at > time.time() - SCROBBLED_WITHIN_S))):
        return None
    counts = select(listens.c.song_key, func.count()).where(*scrobbled).group_by(listens.c.song_key)
    return Counter(dict(db.execute(counts).all()))


def _counts(incoming: Any) -> dict[str, Any]:
    # A server that was set up afresh starts from nothing, yet those plays happened.
    return {name: later(incoming[name], plays.c[name]) for name in ("synced", "last_played")}


def _counts_and_rating(incoming: Any) -> dict[str, Any]:
    made_in_segue = (plays.c.rating > 0) & ~plays.c.rating_synced
    rating = {
        name: case((made_in_segue, plays.c[name]), else_=incoming[name])
        for name in ("rating", "rating_synced")
    }
    return _counts(incoming) | rating
