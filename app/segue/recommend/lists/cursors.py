"""A cursor holds all that the next page depends on, so any server can go on and nothing is stored.

It has the shuffle's seed and the sizes of the pages served, as in `7.20x3.5x1`, and the server deals those
pages again. A list that follows a sitting changes between its pages, so its cursor names the songs served.
"""

import base64
import re
from itertools import groupby
from typing import NamedTuple

import numpy as np

from segue.core.errors import Invalid
from segue.engine.inputs import Longs

DEEPEST = 100_000  # songs
MOST_NAMED = 600  # songs; past them a cursor would outgrow a proxy's room for a header, so it counts pages
MAX_LENGTH = 5000
_CURSOR = re.compile(
    r"(?P<seed>[0-9]{1,19})(~(?P<since>[0-9]{1,12})~(?P<served>[\w-]*))?(?P<pages>(\.[1-9][0-9]{0,2}x[1-9][0-9]{0,5})*)",
    re.ASCII,
)
_KEY = np.dtype("<u4")


class Cursor(NamedTuple):
    seed: int
    pages: tuple[int, ...] = ()
    since: int | None = None  # in a list that follows a sitting, the time of the last listen before it began
    served: tuple[int, ...] = ()  # song keys

    @classmethod
    def read(cls, text: str) -> "Cursor":
        if (parts := _CURSOR.fullmatch(text)) and (parts["pages"] or parts["served"]):
            runs = [tuple(map(int, run.split("x"))) for run in parts["pages"].split(".")[1:]]
            served = parts["served"] or ""
            if sum(size * count for size, count in runs) <= DEEPEST and len(served) % 16 in (0, 6, 11):
                return cls(
                    int(parts["seed"]),
                    tuple(size for size, count in runs for _ in range(count)),
                    int(parts["since"]) if parts["since"] else None,
                    tuple(np.frombuffer(base64.urlsafe_b64decode(served + "=="), _KEY).tolist()),
                )
        raise Invalid("cursor: This is not a cursor of a list. Pass the last page's `next_cursor` as it is.")

    def after(self, size: int, keys: Longs) -> str | None:
        """The text of the cursor that follows a page of this size, which held these songs."""
        pages, served = (*self.pages, size), self.served
        if self.since is not None and not self.pages and len(served) + len(keys) <= MOST_NAMED:
            pages, served = (), (*served, *keys.tolist())
        if sum(pages) > DEEPEST:
            return None
        text = str(self.seed)
        if self.since is not None:
            named = base64.urlsafe_b64encode(np.array(served, _KEY).tobytes()).decode().rstrip("=")
            text += f"~{self.since}~{named}"
        return text + "".join(f".{size}x{len(list(run))}" for size, run in groupby(pages))
