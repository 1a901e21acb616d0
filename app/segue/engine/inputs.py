"""What callers hand to the engine. A song is its row in the catalogue."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int32]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

Strategy = Literal["hybrid", "eda-permutation", "eda-umda", "content", "popular"]
Songs = Literal["all", "new", "played"]
Heard = Literal["no", "any", "only"]
By = Literal["both", "sound", "listeners"]

NONE = -1  # no song, no artist, or the unused end of a neighbour list
NO_SONGS: Ints = np.empty(0, np.int32)


class Vectors(NamedTuple):
    """The songs that have a vector in one space. An all-zero vector counts as none."""

    songs: Ints  # (m,)
    values: Floats  # (m, dimensions)


class Links(NamedTuple):
    """Pairs of a song and one of its artists, albums or tags. An id is any lasting number."""

    songs: Ints  # (m,)
    ids: NDArray[np.int64]  # (m,)


@dataclass(frozen=True)
class Catalogue:
    """Every song. Equal scores rank in row order, so sort the rows by song id."""

    artists: Ints  # (songs,) small codes from 0, NONE where unknown
    spaces: dict[str, Vectors] = field(default_factory=dict)  # embeddings, by what made them
    genres: Floats | None = None  # (songs, labels) probabilities, all zero where unknown
    recordings: Ints | None = None  # (songs,) equal for copies of one recording; None: all distinct


class History(NamedTuple):
    """One listener's songs, each named once."""

    songs: Ints
    plays: Ints
    ratings: Ints  # explicit, 1 to 5, or 0
    skips: Ints
    played_at: NDArray[np.int64]  # Unix seconds of the last play, or 0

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
        return cls(
            rows,
            np.full(len(rows), plays, np.int32),
            np.full(len(rows), ratings, np.int32),
            np.full(len(rows), skips, np.int32),
            np.full(len(rows), played_at, np.int64),
        )


class Pool(NamedTuple):
    """The songs that a list may draw on."""

    allowed: Mask  # (songs,)
    by_popularity: Ints  # the allowed rows, most listeners first


class Query(NamedTuple):
    n: int = 20
    strategy: Strategy = "hybrid"
    pool: Pool | None = None  # from `Snapshot.pool`; None: every available song
    heard: Heard = "no"
    max_per_artist: int = 3  # per page; 0 lifts the cap
    exclude: Ints = NO_SONGS
    seeds: Ints = NO_SONGS  # steer towards these, and leave them out
    avoid: Ints = NO_SONGS  # steer away from these, and leave them out
    profile: Floats | None = None  # (labels,) the listener's EDA profile, for the eda strategies
    target_genres: Floats | None = None  # (labels,) weights to steer towards
    shuffle: float = 0.0
    seed: int = 0
    earlier_pages: tuple[int, ...] = ()  # the sizes of the pages already served
