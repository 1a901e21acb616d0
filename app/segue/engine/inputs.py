"""What callers hand to the engine. A song is its row in the catalogue."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

Strategy = Literal["hybrid", "eda-permutation", "eda-umda", "content", "popular", "trending", "newest"]
Songs = Literal["all", "new", "played"]
Heard = Literal["no", "any", "only"]
By = Literal["both", "sound", "listeners"]
Reason = Literal[
    "popular",
    "taste_profile",
    "listened_together",
    "sounds_like",
    "same_artist",
    "same_album",
    "same_tag",
    "same_era",
    "follows",
    "played_before",
    "trending",
    "newest",
]

NONE = -1  # no song, no artist, or the unused end of a list
NO_SONGS: Ints = np.empty(0, np.int32)
_NO_NUMBERS: Longs = np.empty(0, np.int64)


class Vectors(NamedTuple):
    """The songs that have a vector in one space. An all-zero vector counts as none."""

    songs: Ints  # (m,)
    values: Floats  # (m, dimensions)


class Links(NamedTuple):
    """Pairs of a song and one of its artists, albums or tags. An id is any lasting number."""

    songs: Ints = NO_SONGS  # (m,)
    ids: Longs = _NO_NUMBERS  # (m,)

    @classmethod
    def of(cls, ids: ArrayLike) -> "Links":
        """From one id for each song, or NONE."""
        ids = np.asarray(ids, np.int64)
        return cls(np.flatnonzero(ids != NONE).astype(np.int32), ids[ids != NONE])


NO_LINKS = Links()


@dataclass(frozen=True)
class Catalogue:
    """Every song. Equal scores rank in row order, so sort the rows by song id."""

    size: int
    artists: Links = NO_LINKS  # each song's main artist first
    albums: Links = NO_LINKS
    tags: Links = NO_LINKS
    tag_names: Mapping[int, str] = field(default_factory=dict)  # by id, for reasons
    years: Ints | None = None  # (songs,) of release, 0 where unknown
    spaces: dict[str, Vectors] = field(default_factory=dict)  # embeddings, by what made them
    genres: Floats | None = None  # (songs, labels) probabilities, all zero where unknown
    recordings: Longs | None = None  # (songs,) equal for copies of one recording, but 0 joins nothing


class Listens(NamedTuple):
    """Plays and skips that have a time, oldest first."""

    songs: Ints = NO_SONGS
    at: Longs = _NO_NUMBERS  # Unix seconds
    skipped: Mask = np.empty(0, np.bool_)

    def part(self, which: slice | NDArray[np.bool_ | np.integer]) -> "Listens":
        return Listens(self.songs[which], self.at[which], self.skipped[which])


NO_LISTENS = Listens()


class History(NamedTuple):
    """One listener's totals for each song, and as many of their latest listens as the list needs."""

    songs: Ints  # NONE for a song that the catalogue lacks
    plays: Longs
    ratings: Longs  # explicit, 1 to 5, or 0
    skips: Longs
    played_at: Longs  # Unix seconds of the last play, or 0
    listens: Listens = NO_LISTENS

    @classmethod
    def of(
        cls,
        songs: ArrayLike,
        plays: ArrayLike = 1,
        *,
        ratings: ArrayLike = 0,
        skips: ArrayLike = 0,
        played_at: ArrayLike = 0,
    ) -> "History":
        """Build a history from lists, where a single number stands for every song."""
        rows = np.array(songs, np.int32)
        totals = np.empty((4, len(rows)), np.int64)
        totals[0], totals[1], totals[2], totals[3] = plays, ratings, skips, played_at
        return cls(rows, totals[0], totals[1], totals[2], totals[3])


NO_HISTORY = History.of([])


class Pool(NamedTuple):
    """The songs that a list may draw on. One row stands for all the copies of a recording."""

    allowed: Mask  # (songs,) those rows, where any copy passes
    by_popularity: Ints  # the allowed rows, most listeners first
    passing: Mask  # (songs,) every copy that passes
    # The allowed rows that do not pass themselves, ascending, and the copy that is listed for each.
    stood_in_for: Ints = NO_SONGS
    stand_ins: Ints = NO_SONGS

    def shown(self, rows: Ints) -> Ints:
        """The copy to list for each of these allowed rows."""
        if not len(self.stand_ins):
            return rows
        copies = self.stand_ins.take(np.searchsorted(self.stood_in_for, rows), mode="clip")
        return np.where(self.passing[rows], rows, copies)


class Query(NamedTuple):
    n: int = 20
    strategy: Strategy = "hybrid"
    pool: Pool | None = None  # from `Snapshot.pool`; None: every available song
    heard: Heard = "no"
    max_per_artist: int = 3  # per page; 0 turns the cap off
    exclude: Ints = NO_SONGS
    seeds: Ints = NO_SONGS  # steer towards these, and leave them out
    seed_groups: tuple[Ints, ...] = ()  # each counts as one seed, but its songs may be listed
    avoid: Ints = NO_SONGS  # steer away from these, and leave them out
    session: Ints = NO_SONGS  # played in this order, oldest first: what should follow?
    skipped: Ints = NO_SONGS  # in that session
    repeats: bool = False  # whether the session's own songs may return
    listener: int = NONE  # their key in the log that the snapshot was built from
    now: int = 0  # Unix seconds; a song that was skipped shortly before goes last
    profile: Floats | None = None  # (labels,) the listener's EDA profile, for the eda strategies
    target_genres: Floats | None = None  # (labels,) weights to steer towards
    scores: NDArray[np.floating] | None = None  # (songs,) what `trending` and `newest` rank by
    shuffle: float = 0.0
    seed: int = 0
    earlier_pages: tuple[int, ...] = ()  # the sizes of the pages already served
