"""A cursor holds the shuffle's seed and the sizes of the pages served: `7.20x3.5x1`.

Any server can deal those pages again and go on from there, so nothing is stored.
"""

import re
from itertools import groupby

from segue.core.errors import Invalid

DEEPEST = 100_000  # songs
_CURSOR = re.compile(r"[0-9]{1,19}(\.[1-9][0-9]{0,2}x[1-9][0-9]{0,5})+")


def write_cursor(seed: int, pages: tuple[int, ...]) -> str | None:
    if sum(pages) > DEEPEST:
        return None
    return f"{seed}." + ".".join(f"{size}x{len(list(run))}" for size, run in groupby(pages))


def read_cursor(cursor: str) -> tuple[int, tuple[int, ...]]:
    if _CURSOR.fullmatch(cursor):
        seed, *texts = cursor.split(".")
        runs = [tuple(map(int, text.split("x"))) for text in texts]
        if sum(size * count for size, count in runs) <= DEEPEST:
            return int(seed), tuple(size for size, count in runs for _ in range(count))
    raise Invalid("cursor: This is not a cursor of a list. Pass the last page's `next_cursor` as it is.")
