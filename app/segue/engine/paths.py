"""A gradual way from one song to another."""

import numpy as np

from segue.engine.inputs import NONE, Floats, Ints, Mask

_STRETCHES = 12  # of the way, each with its own share of the candidates
_CANDIDATES_PER_STRETCH = 60
_SWEEPS = 4
# Beside the squared cosine distance of each step.
_OFF_PACE = 12.0
_SAME_ARTIST = 0.3
_PAST_THE_CAP = 1.0
_SHUFFLE = 0.1


def path(
    vectors: Floats,
    start: int,
    end: int,
    n: int,
    *,
    allowed: Mask,
    recordings: Ints,
    artists: Ints,
    max_per_artist: int = 0,
    shuffle: float = 0,
    seed: int | None = None,
) -> Ints:
    """Up to `n` songs from `start` to `end`, in short steps at an even pace, with no recording twice.

    `vectors` is (songs, dimensions), zero for a song that cannot be placed. The ends need not be allowed.
    """
    ends = np.array([start, end], np.int32)
    from_start, from_end = vectors @ vectors[start], vectors @ vectors[end]
    placed = (from_start != 0) | (from_end != 0)
    songs = np.flatnonzero(allowed & placed & ~np.isin(recordings, recordings[ends])).astype(np.int32)
    # 0 at the start and 1 at the end.
    lead = from_end - from_start
    progress = (lead - lead[start]) / max(lead[end] - lead[start], 1e-3)
    songs = _near_the_way(songs, from_start[songs], from_end[songs], progress[songs], n)
    songs = songs[np.unique(recordings[songs], return_index=True)[1]]

    songs = np.concatenate((ends, songs))
    credited = artists[songs]
    steps = (1 - vectors[songs] @ vectors[songs].T) ** 2
    steps += _SAME_ARTIST * ((credited[:, None] == credited) & (credited != NONE))
    pace = np.linspace(0, 1, min(n, len(songs)))
    costs = _OFF_PACE * (progress[songs] - pace[:, None]) ** 2
    costs += _SHUFFLE * shuffle * np.random.default_rng(seed).gumbel(size=len(songs))
    return np.asarray(songs[_walk(steps, costs, credited, max_per_artist or n)], np.int32)


def _near_the_way(songs: Ints, from_start: Floats, from_end: Floats, progress: Floats, n: int) -> Ints:
    count = _CANDIDATES_PER_STRETCH + n // 4
    if len(songs) <= _STRETCHES * count:
        return songs
    chosen = np.zeros(len(songs), np.bool_)
    for share in np.linspace(0, 1, _STRETCHES, dtype=np.float32):
        fit = (1 - share) * from_start + share * from_end - np.abs(progress - share)
        fit[chosen] = -np.inf
        chosen[np.argpartition(fit, -count)[-count:]] = True
    return songs[chosen]


def _walk(steps: Floats, costs: Floats, artists: Ints, cap: int) -> list[int]:
    """Songs 0 and 1 are the ends. `steps` is songs x songs, and `costs` places x songs."""
    from scipy.optimize import linear_sum_assignment

    detour = steps[0, 2:] + steps[1, 2:]
    route = [0, *(linear_sum_assignment(costs[1:-1, 2:] + detour / 4)[1] + 2), 1]
    codes = np.unique(artists, return_inverse=True)[1]
    for _ in range(_SWEEPS):
        for place in range(1, len(route) - 1):
            others = route[:place] + route[place + 1 :]
            cost = costs[place] + steps[route[place - 1]] + steps[route[place + 1]]
            capped = np.bincount(codes[others], minlength=len(codes))[codes] >= cap
            cost += _PAST_THE_CAP * (capped & (artists != NONE))
            cost[others] = np.inf
            route[place] = cost.argmin()
    return route
