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
from segue.jobs.reports import ERRORS_LISTED, Findings
from segue.jobs.running import Job

Item = TypeVar("Item")


@dataclass
class Report(Findings):
    imported: int = 0
    skipped: int = 0
    tallies: dict[str, int] = field(default_factory=dict)
    """Whatever else one kind of import counts."""

    def reject(self, line: int, detail: str, file: str | None = None) -> None:
        self.add_error(detail, line=line, **({"file": file} if file else {}))

    def add_reading(self, batch: Batch) -> None:
        self.rejected += len(batch.rejected)
        self.errors += batch.rejected.head(ERRORS_LISTED - len(self.errors)).to_dicts()
        self.note(*batch.notes)

    def result(self) -> dict[str, Any]:
        self.errors.sort(key=lambda error: (error.get("file", ""), error["line"]))
        fields = asdict(self)
        tallies = fields.pop("tallies")
        return {"imported": self.imported, "skipped": self.skipped, **fields, **tallies}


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
