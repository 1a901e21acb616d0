"""What `.nomedia` and `.ndignore` files keep out of a scan.

`.nomedia`, or an `.ndignore` without patterns, stands for its whole folder. Patterns are as in Git.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

MOST_BYTES = 1 << 18

Rules = tuple[tuple[bytes, GitIgnoreSpec], ...]
"""Folders with their patterns, the deepest first."""


class Ignoring:
    def __init__(self, roots: Collection[bytes]) -> None:
        self._roots = roots
        # None for a folder that is ignored whole.
        self._rules: dict[bytes, Rules | None] = {}

    def has_folder(self, folder: bytes) -> bool:
        return self._rules_in(folder) is None

    def has_file(self, path: bytes) -> bool:
        rules = self._rules_in(path.rpartition(b"/")[0] or b"/")
        return rules is None or _matches(rules, path)

    def _rules_in(self, folder: bytes) -> Rules | None:
        if folder not in self._rules:
            # A music folder was asked for by name, whatever the folders above it say.
            above = () if folder in self._roots else self._rules_in(folder.rpartition(b"/")[0] or b"/")
            if above is None or _matches(above, folder + b"/") or (patterns := _patterns_in(folder)) == []:
                self._rules[folder] = None
            else:
                self._rules[folder] = ((folder, _compiled(patterns)), *above) if patterns else above
        return self._rules[folder]


def _matches(rules: Rules, path: bytes) -> bool:
    for folder, spec in rules:
        if (verdict := spec.check_file(os.fsdecode(path[len(folder) :].lstrip(b"/"))).include) is not None:
            return verdict
    return False


def _patterns_in(folder: bytes) -> list[str] | None:
    """An empty list stands for everything, and None for nothing."""
    if os.path.lexists(folder + b"/.nomedia"):
        return []
    # Opening a pipe would never return.
    if not os.path.isfile(folder + b"/.ndignore"):  # noqa: PTH113
        return None
    with Path(os.fsdecode(folder), ".ndignore").open(encoding="utf-8-sig", errors="surrogateescape") as file:
        lines = map(str.strip, file.read(MOST_BYTES).splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def _compiled(patterns: list[str]) -> GitIgnoreSpec:
    """As in Git, a pattern that makes no sense matches nothing."""
    spec = GitIgnoreSpec([])
    for pattern in patterns:
        with suppress(ValueError):
            spec += GitIgnoreSpec.from_lines([pattern])
    return spec
