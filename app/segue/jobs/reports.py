"""The part of a job's result that says what went wrong, and what to check."""

from dataclasses import dataclass, field
from typing import Any

ERRORS_LISTED = 100
NOTES_LISTED = 30


@dataclass
class Findings:
    rejected: int = 0
    errors: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_error(self, detail: str, **place: Any) -> None:
        """Every error is counted, and the first are listed."""
        self.rejected += 1
        if len(self.errors) < ERRORS_LISTED:
            self.errors.append({**place, "detail": detail})

    def note(self, *notes: str) -> None:
        self.notes = list(dict.fromkeys([*self.notes, *notes]))[:NOTES_LISTED]
