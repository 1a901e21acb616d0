"""Cutting a ranking into pages that are varied, and that neither repeat nor skip a song."""

import numpy as np

from segue.engine.inputs import NONE, Ints
from segue.engine.kernels import kernel

_LOOKAHEAD = 5000  # how far down the ranking a page looks for other artists before its cap yields


@kernel
def last_page(
    ranked: Ints,
    complete: bool,
    sizes: Ints,
    cap: int,
    banned: Ints,
    artists: Ints,
    recordings: Ints,
    song_marks: Ints,
    artist_marks: Ints,
) -> tuple[Ints, bool]:
    """Deal pages of these sizes; return the last one's places in `ranked`, and whether songs are left.

    A song that the cap keeps off one page is first in line for the next. Copies of a better-ranked
    or a banned recording are dropped. Where `ranked` is only the start of the ranking and proves too
    short to tell, no songs are left.
    """
    waiting = np.empty(len(ranked), np.bool_)
    for song in banned:
        song_marks[recordings[song]] = 1
    left = 0
    for place, song in enumerate(ranked):
        waiting[place] = song_marks[recordings[song]] == 0
        left += waiting[place]
        song_marks[recordings[song]] = 1
    for song in banned:
        song_marks[recordings[song]] = 0
    for song in ranked:
        song_marks[recordings[song]] = 0

    page = np.empty(len(ranked), np.int32)
    count = first = 0
    for size in sizes:
        count, limit = 0, cap if cap > 0 else size
        may_yield = complete or left >= _LOOKAHEAD
        while first < len(ranked) and not waiting[first]:
            first += 1
        while count < size and left > 0:
            seen = 0
            for place in range(first, len(ranked)):
                if count == size or seen == _LOOKAHEAD:
                    break
                seen += waiting[place]
                artist = artists[ranked[place]]
                if waiting[place] and (artist == NONE or artist_marks[artist] < limit):
                    if artist != NONE:
                        artist_marks[artist] += 1
                    waiting[place] = False
                    page[count] = place
                    count += 1
                    left -= 1
            if not may_yield:
                break
            limit += 1 + limit // 4
        for place in page[:count]:
            if artists[ranked[place]] != NONE:
                artist_marks[artists[ranked[place]]] = 0
        if count < size and not complete:
            return page[:0], False
    return page[:count], left > 0
