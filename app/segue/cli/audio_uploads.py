"""Uploading the files that a song table names."""

from collections import deque
from pathlib import Path
from typing import Any

from segue.cli.client import Client, Refused, segment
from segue.cli.output import progress_bars
from segue.formats.tabular.cells import Dialect
from segue.formats.tabular.songs import locate_audio, read_songs

# Enough to keep workers busy, and few enough that each job is still on record when its turn comes.
JOBS_IN_FLIGHT = 200


def upload_audio(
    client: Client, table: Path, *, encoding: str | None, dates: Any
) -> tuple[int, list[dict[str, Any]]]:
    """How many files were analysed, and the line and cause of each that was not."""
    named: dict[str, tuple[int, str]] = {}
    for batch in read_songs(table, dialect=Dialect(encoding, dates)):
        if "audio" in batch.rows.columns:
            rows = batch.rows.select("id", "line", "audio").drop_nulls().iter_rows()
            named |= {song: (line, name) for song, line, name in rows}
    errors: list[dict[str, Any]] = []
    waiting: deque[tuple[int, str, dict[str, Any]]] = deque()
    with progress_bars() as bars:
        bar = bars.add_task("Uploading and analysing", total=len(named))

        def settle(line: int, name: str, error: str | None) -> None:
            bars.advance(bar)
            if error:
                errors.append({"line": line, "detail": f"{name}: {error}"})

        def wait_until(in_flight: int) -> None:
            while len(waiting) > in_flight:
                line, name, job = waiting.popleft()
                job = client.ending(job)
                settle(line, name, None if job["state"] == "succeeded" else job["error"] or "Cancelled.")

        for song, (line, name) in named.items():
            try:
                with locate_audio(table, name).open("rb") as file:
                    job = client.call("PUT", f"/songs/{segment(song)}/audio", files={"file": ("audio", file)})
                waiting.append((line, name, job))
            except (OSError, ValueError) as error:
                settle(line, name, getattr(error, "strerror", None) or str(error))
            except Refused as refusal:
                if refusal.status not in (404, 413, 422):
                    raise
                settle(line, name, str(refusal))
            wait_until(JOBS_IN_FLIGHT)
        wait_until(0)
    return len(named) - len(errors), sorted(errors, key=lambda error: error["line"])
