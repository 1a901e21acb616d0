"""`segue recommend --all`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from segue.cli.client import Client
from segue.cli.output import progress_bars

LISTS_PER_CALL = 500


def write_everyones_lists(options: dict[str, Any], file: Path | None) -> None:
    """A line of JSON for each listener, as `POST /recommendations` would answer, by default on stdout."""
    import orjson
    from more_itertools import chunked

    client = Client()
    total = client.call("GET", "/status")["users"]
    with file.open("wb") if file else nullcontext(sys.stdout.buffer) as output, progress_bars() as bars:
        bar = bars.add_task("Recommending", total=total)
        for users in chunked(client.items("/users", n=5000), LISTS_PER_CALL):
            batch = {"requests": [options | {"user": user["id"]} for user in users]}
            lists = orjson.loads(client.send("POST", "/recommendations/batch", json=batch).content)["lists"]
            output.writelines(orjson.dumps(one) + b"\n" for one in lists)
            bars.advance(bar, len(lists))
