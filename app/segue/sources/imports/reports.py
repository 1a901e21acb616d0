"""What every import shares: its file, its result, and writing in chunks that can be resumed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from more_itertools import chunked
from sqlalchemy import Connection

from segue.core import storage
from segue.formats.tabular.batches import Batch
from segue.formats.tabular.cells import Dialect
from segue.jobs.running import Job

ERRORS_LISTED = 100
NOTES_LISTED = 30

Item = TypeVar("Item")


@dataclass
class Report:
    imported: int = 0
    skipped: int = 0
    rejected: int = 0
    errors: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tallies: dict[str, int] = field(default_factory=dict)
    """Whatever else one kind of import counts."""

    def reject(self, line: int, detail: str, file: str | None = None) -> None:
        self.rejected += 1
        if len(self.errors) < ERRORS_LISTED:
            self.errors.append({"line": line, "detail": detail} | ({"file": file} if file else {}))

    def add_reading(self, batch: Batch) -> None:
        self.rejected += len(batch.rejected)
        self.errors += batch.rejected.head(ERRORS_LISTED - len(self.errors)).to_dicts()
        self.note(*batch.notes)

    def note(self, *notes: str) -> None:
        self.notes = list(dict.fromkeys([*self.notes, *notes]))[:NOTES_LISTED]

    def result(self) -> dict[str, Any]:
        self.errors.sort(key=lambda error: (error.get("file", ""), error["line"]))
        fields = asdict(self)
        tallies = fields.pop("tallies")
        return {**fields, **tallies}


@contextmanager
def uploaded(job: Job) -> Iterator[tuple[Path, Dialect]]:
    with storage.local_path(job.file) as path:
        yield path, Dialect(job.params["encoding"], job.params["dates"])


def resumed(job: Job) -> Report | None:
    return Report(**job.checkpoint) if job.checkpoint else None


def write_in_chunks(
    job: Job,
    report: Report,
    items: Iterable[Item],
    size: int,
    write: Callable[[Connection, list[Item]], None],
) -> None:
    """`job.done` counts the items written, and the checkpoint is the report so far."""
    for chunk in chunked(islice(items, job.done, None), size):
        with job.chunk() as db:
            write(db, chunk)
            job.done += len(chunk)
            job.checkpoint = asdict(report)
