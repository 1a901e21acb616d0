"""What a mix has offered, what became of it, and so which songs must wait."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, delete, select

from segue.core.units import DAY_S
from segue.db.tables import Record, listens, plays, songs
from segue.db.upserts import upsert_row
from segue.recommend.mixes.tables import mix_draws

DRAWS_KEPT = 100
SKIP_RESTS_S = 28 * DAY_S
# Where there are songs enough, none is in more than this many of any run of draws.
MOST_OFFERS, RUN_OF_DRAWS = 4, 14
# An offer that was not played multiplies the song's place in the ranking by e to this power, which then
# fades with each draw. Few unheard songs rank well, so those tire slowly.
_FATIGUE, _FATIGUE_IF_UNHEARD, _FATIGUE_LEFT = 1.0, 0.2, 0.9
_OTHER_DRAWS_READ = 60


@dataclass
class Memory:
    """A song is its id. With nothing given, it is the memory of a mix that does not rotate."""

    draws: Sequence[Record] = ()  # the latest first
    skipped: set[str] = field(default_factory=set)  # lately, and not played since
    discoveries: set[str] = field(
        default_factory=set
    )  # unheard when one of the listener's mixes offered them
    played_at: Mapping[str, int] = field(default_factory=dict)  # for those of `songs` that are liked now

    @cached_property
    def songs(self) -> set[str]:
        return self.discoveries.union(self.draws_ago)

    @cached_property
    def draws_ago(self) -> dict[str, int]:
        """When each song was last offered; 0 is the latest draw."""
        return {song: ago for ago, draw in reversed([*enumerate(self.draws)]) for song in draw.songs}

    def too_soon(self, *, limited: bool) -> set[str]:
        offers = Counter(song for draw in self.draws[: RUN_OF_DRAWS - 1] for song in draw.songs)
        return {
            song for song in offers if self.draws_ago[song] == 0 or (limited and offers[song] >= MOST_OFFERS)
        }

    def passed_over(self) -> set[str]:
        """The songs of each draw from which the listener played something."""
        tried = {self.draws_ago[song] for draw in self.draws for song in self.played_at.keys() & draw.unheard}
        return {song for ago in tried for song in self.draws[ago].unheard}

    def returning(self) -> set[str]:
        """The discoveries that were played, and that this mix has not offered since."""
        offered_again = (set(draw.songs).difference(draw.unheard) for draw in self.draws)
        return (self.discoveries & self.played_at.keys()).difference(*offered_again)

    @cached_property
    def fatigue(self) -> dict[str, float]:
        fatigue: dict[str, float] = {}
        for ago, draw in enumerate(self.draws):
            unheard = set(draw.unheard)
            for song in draw.songs:
                if self.played_at.get(song, 0) < int(draw.at):
                    tiring = _FATIGUE_IF_UNHEARD if song in unheard else _FATIGUE
                    fatigue[song] = fatigue.get(song, 0) + tiring * _FATIGUE_LEFT**ago
        return fatigue


def read_memory(db: Connection, user_key: int, mix: str, edition: int, now: float) -> Memory:
    """As it was before this edition. `played_at` is left for the caller."""
    theirs = select(mix_draws).where(mix_draws.c.user_key == user_key)
    own = theirs.where(mix_draws.c.mix == mix, mix_draws.c.edition < edition)
    draws = db.execute(own.order_by(mix_draws.c.edition.desc())).all()
    others = theirs.where(mix_draws.c.mix != mix).order_by(mix_draws.c.at.desc()).limit(_OTHER_DRAWS_READ)
    discoveries = {song for draw in (*draws, *db.execute(others)) for song in draw.unheard}
    skips = (
        select(songs.c.id)
        .join_from(listens, songs, songs.c.key == listens.c.song_key)
        .join(plays, (plays.c.user_key == listens.c.user_key) & (plays.c.song_key == listens.c.song_key))
        .where(listens.c.user_key == user_key, listens.c.at > now - SKIP_RESTS_S, listens.c.skipped)
        .where(listens.c.at >= plays.c.last_played)
    )
    return Memory(draws, set(db.scalars(skips)), discoveries)


def remember(db: Connection, draw: dict[str, Any], *, topped_up: bool) -> None:
    """Store a row of `mix_draws`. An edition that was topped up has offered its earlier songs as well."""
    same = select(mix_draws).filter_by(**{column.name: draw[column.name] for column in mix_draws.primary_key})
    if topped_up and (before := db.execute(same).first()):
        draw = before._asdict() | {
            name: sorted({*getattr(before, name), *draw[name]}) for name in ("songs", "unheard")
        }
    upsert_row(db, mix_draws, draw, update=("at", "songs", "unheard"))
    old = delete(mix_draws).where(mix_draws.c.edition <= draw["edition"] - DRAWS_KEPT)
    db.execute(old.filter_by(user_key=draw["user_key"], mix=draw["mix"]))
