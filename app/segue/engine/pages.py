"""Cutting a ranking into pages that are varied, and that neither repeat nor skip a song."""

import numpy as np

from segue.engine.inputs import NONE, Ints
from segue.engine.kernels import kernel
from segue.engine.settings import SETTINGS

_LOOKAHEAD = SETTINGS.rerank.cap_lookahead


@kernel
def last_page(
    ranked: Ints, reserves: int, complete: bool, sizes: Ints, cap: int, artists: Ints, marks: Ints
) -> tuple[Ints, bool]:
    """Deal pages of these sizes; return the last one's places in `ranked`, and whether songs are left.

    A song counts against the cap of each of its artists, and one that a cap keeps off a page is first in
    line for the next. Where `ranked` is only the start of the ranking and proves too short to tell, no
    songs are left. The last `reserves` songs come only after all the others, even if a cap must yield.
    """
    dealt, page = np.zeros(len(ranked), np.bool_), np.zeros(len(ranked), np.int32)
    count, first, left = 0, 0, len(ranked)
    for size in sizes:
        count, limit = 0, cap if cap > 0 else size
        may_yield = complete or left >= _LOOKAHEAD
        while first < len(ranked) and dealt[first]:
            first += 1
        while count < size and left > 0:
            seen = 0
            for place in range(first, len(ranked) - reserves * (left > reserves)):
                if count == size or seen == _LOOKAHEAD:
                    break
                if dealt[place]:
                    continue
                seen += 1
                credits, fits = artists[ranked[place]], True
                for artist in credits:
                    fits &= artist == NONE or marks[artist] < limit
                if fits:
                    for artist in credits:
                        marks[artist] += artist != NONE
                    dealt[place], page[count] = True, place
                    count += 1
                    left -= 1
            if not may_yield:
                break
            limit += 1 + limit // 4
        for place in page[:count]:
            for artist in artists[ranked[place]]:
                marks[artist] = 0
        if count < size and not complete:
            return page[:0], False
    return page[:count], left > 0
