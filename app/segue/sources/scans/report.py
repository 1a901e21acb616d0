"""What a scan has done so far. It is the job's checkpoint, and at the end its result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection

from segue.jobs.reports import Findings
from segue.jobs.running import Job
from segue.sources.scans.folders import shown


@dataclass
class Counts:
    files: int = 0
    added: int = 0
    updated: int = 0
    missing: int = 0
    analysed: int = 0
    skipped: int = 0
    ignored: int = 0
    cue_sheets: int = 0
    other_files: int = 0
    doubtful_tags: int = 0


@dataclass
class Report(Findings, Counts):
    def reject(self, path: bytes, detail: str) -> None:
        self.add_error(detail, path=shown(path))


class Progress:
    def __init__(self, job: Job) -> None:
        saved: dict[str, Any] = job.checkpoint or {}
        self.job = job
        self.report = Report(**saved.get("report", {}))
        # The keys of the songs being analysed, or None while files are still being read.
        self.wave: list[int] | None = saved.get("wave")

    @contextmanager
    def chunk(self) -> Iterator[Connection]:
        with self.job.chunk() as db:
            yield db
            self.job.checkpoint = {"report": asdict(self.report), "wave": self.wave}

    def stay_alive(self) -> None:
        self.job.progress(self.job.done)
