"""The first step of a scan: bringing the table of files into line with the disk."""

import hashlib
import logging
import os
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from more_itertools import sliced
from sqlalchemy import Connection, select, update

from segue.audio.errors import AudioError
from segue.audio.tags import read_tags
from segue.core.values import name_from_tag
from segue.db.dialect import among
from segue.db.tables import Record
from segue.db.transactions import reading
from segue.db.upserts import upsert
from segue.library.songs.audio import file_audio, open_local
from segue.library.songs.identity import IDENTIFYING
from segue.sources.scans.folders import is_under, shown
from segue.sources.scans.report import Progress, Report
from segue.sources.scans.tables import files
from segue.sources.scans.walking import NO_MUSIC, Found, Walk, suffix_of

log = logging.getLogger(__name__)


ROWS_AT_A_TIME = 250
SAVE_EVERY_S = 1
STRETCHES = 8
PROBE_BYTES = 1 << 14


def read_folders(progress: Progress, roots: list[bytes], only: bytes | None) -> None:
    """With `only`, no file outside it is read or given up for gone. The rest is still walked, since a file
    that is new here may have left there."""
    walk, scope = Walk(roots, progress.stay_alive), only or b"/"
    with reading() as db:
        live = select(*files.c["key", "path", "volume", "stamp", "state", "fingerprint"])
        known = {row.path: row for row in db.execute(live.where(files.c.state != "gone"))}
    _record_absences(progress, walk, known, scope)

    here = [path for path in walk.files if is_under(path, scope)] if only else walk.files
    changed = sorted(
        path for path in here if path not in known or known[path].stamp != walk.files[path].stamp
    )
    # A file that could not be read has no row, so a resumed scan comes upon every error again.
    report, job = progress.report, progress.job
    report.files, report.rejected, report.errors = len(here), 0, []
    for path, detail in sorted(walk.errors.items()):
        if is_under(path, scope):
            report.reject(path, detail)
    for folder in [only] if only else roots:
        if folder not in walk.errors and not walk.has_music(folder):
            report.reject(folder, NO_MUSIC)
    _count_left_out(report, walk, scope)

    # Most files that are read go on to be analysed, which is a second step for each.
    job.total = 2 * (job.done + len(changed))
    rows, saved_at = list[dict[str, Any]](), time.monotonic()
    for path in changed:
        try:
            rows.append(_read_file(path, walk.files[path], report))
        except AudioError as error:
            report.reject(path, str(error))
        job.done += 1
        if len(rows) == ROWS_AT_A_TIME or time.monotonic() - saved_at > SAVE_EVERY_S or path == changed[-1]:
            with progress.chunk() as db:
                _store(db, rows, known)
            rows, saved_at = [], time.monotonic()


def _count_left_out(report: Report, walk: Walk, scope: bytes) -> None:
    others = Counter(suffix_of(path) for path in walk.others if is_under(path, scope))
    report.ignored = sum(is_under(path, scope) for path in walk.ignored)
    report.cue_sheets = others.pop(b".cue", 0)
    report.other_files = others.total()
    if report.cue_sheets:
        report.note("Cue sheets are not read: an album that is one file is one song.")
    if others:
        kinds = ", ".join(f"{count:,} {shown(suffix[:20])}" for suffix, count in others.most_common(10))
        report.note(f"These are not audio that Segue reads: {kinds}.")


def _record_absences(progress: Progress, walk: Walk, known: dict[bytes, Record], scope: bytes) -> None:
    changes: dict[str, list[int]] = {"present": [], "away": [], "gone": []}
    for path, row in known.items():
        if path in walk.files:
            state = "present"
        else:
            lost = is_under(path, scope) and walk.has_music(scope) and walk.has_lost(path, row.volume)
            state = "gone" if lost else "away"
        if state != row.state:
            changes[state].append(row.key)
    for state, keys in changes.items():
        for chunk in sliced(keys, 5000):
            with progress.chunk() as db:
                _set_state(db, chunk, state)


def _set_state(db: Connection, keys: Sequence[int], state: str) -> None:
    db.execute(update(files).where(among(db, files.c.key, keys)).values(state=state, unsaved=True))


def _read_file(path: bytes, found: Found, report: Report) -> dict[str, Any]:
    try:
        # It may have been swapped for a link or a pipe since the walk.
        with open_local(file_audio(path)) as file:
            read, size = read_tags(file), _filled_size(file, found.size)
    except FileNotFoundError:
        raise AudioError("the file was moved or removed during the scan") from None
    except AudioError:
        raise
    except Exception as error:
        # A failing disk, or a file that trips the decoder, must not end the scan.
        log.exception("Reading %r failed", shown(path))
        raise AudioError(f"the file cannot be read: {error}") from error
    if read.doubt:
        report.doubtful_tags += 1
        report.note(f"{shown(path)}: {read.doubt}")
    marks = ascii([read.fingerprint, *map(read.fields.get, IDENTIFYING)])
    file_name = name_from_tag(path.rpartition(b"/")[2].rpartition(b".")[0].decode(errors="replace"))
    return {
        "path": path,
        **found._asdict(),
        "size": size,
        "fingerprint": read.fingerprint,
        "identity": hashlib.blake2b(marks.encode(), digest_size=8).hexdigest(),
        "tags": read.fields | {"title": read.fields["title"] or file_name},
    }


def _filled_size(path: Path, size: int) -> int:
    """Downloaders make a file at full size and fill it in, so stretches that end in zeros do not count."""
    zeros = bytes(min(PROBE_BYTES, size // STRETCHES))
    with path.open("rb", buffering=0) as file:
        # The first may end in the padding of the tags.
        ends = (size * stretch // STRETCHES for stretch in range(2, STRETCHES + 1))
        empty = sum(os.pread(file.fileno(), len(zeros), end - len(zeros)) == zeros for end in ends)
    return size * (STRETCHES - empty) // STRETCHES


def _store(db: Connection, rows: list[dict[str, Any]], known: dict[bytes, Record]) -> None:
    """A file with the audio that it had keeps its row, and so its song. Other audio makes it a new file."""
    kept, new, replaced = [], [], []
    for row in rows:
        row |= {"state": "present", "unsaved": True}
        old = known.get(row["path"])
        if old and old.fingerprint == row["fingerprint"]:
            kept.append(row | {"key": old.key})
        else:
            new.append(row)
            replaced += [old.key] if old else []
    _set_state(db, replaced, "gone")
    for group in filter(None, (kept, new)):
        columns = {name: [row[name] for row in group] for name in group[0]}
        upsert(db, files, columns, update=[name for name in columns if name != "key"])
