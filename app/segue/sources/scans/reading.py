"""The first step of a scan: bringing the table of files into line with the disk."""

import hashlib
import logging
import time
from collections.abc import Sequence
from typing import Any

from more_itertools import sliced
from sqlalchemy import Connection, select, update

from segue.audio.errors import AudioError
from segue.audio.tags import read_tags
from segue.core.values import name_from_tag
from segue.db.dialect import among, upsert
from segue.db.tables import Record
from segue.db.transactions import reading
from segue.library.songs.audio import file_audio, open_local
from segue.library.songs.matching import recording_key
from segue.sources.scans.folders import shown
from segue.sources.scans.report import Progress
from segue.sources.scans.tables import files
from segue.sources.scans.walking import NO_MUSIC, Found, Walk, is_under

log = logging.getLogger(__name__)


ROWS_AT_A_TIME = 250
SAVE_EVERY_S = 1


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

    # Most files that are read go on to be analysed, which is a second step for each.
    job.total = 2 * (job.done + len(changed))
    rows, saved_at = list[dict[str, Any]](), time.monotonic()
    for path in changed:
        try:
            rows.append(_read_file(path, walk.files[path]))
        except AudioError as error:
            report.reject(path, str(error))
        job.done += 1
        if len(rows) == ROWS_AT_A_TIME or time.monotonic() - saved_at > SAVE_EVERY_S or path == changed[-1]:
            with progress.chunk() as db:
                _store(db, rows, known)
            rows, saved_at = [], time.monotonic()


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


def _read_file(path: bytes, found: Found) -> dict[str, Any]:
    try:
        # It may have been swapped for a link or a pipe since the walk.
        with open_local(file_audio(path)) as file:
            read = read_tags(file)
    except FileNotFoundError:
        raise AudioError("the file was moved or removed during the scan") from None
    except AudioError:
        raise
    except Exception as error:
        # A failing disk, or a file that trips the decoder, must not end the scan.
        log.exception("Reading %r failed", shown(path))
        raise AudioError(f"the file cannot be read: {error}") from error
    artist, title = read.artist, read.title
    tags = {
        "artist": artist,
        "title": title
        or name_from_tag(path.rpartition(b"/")[2].rpartition(b".")[0].decode(errors="replace")),
        "album": read.album,
        "released": read.released and read.released.isoformat(),
        "mbid": read.mbid,
        "duration_s": read.duration_s and round(read.duration_s, 3),
    }
    marks = (read.fingerprint, round(read.duration_s or 0), recording_key(artist, title) or (artist, title))
    identity = hashlib.blake2b(ascii(marks).encode(), digest_size=8).hexdigest()
    return {
        "path": path,
        **found._asdict(),
        "fingerprint": read.fingerprint,
        "identity": identity,
        "tags": tags,
    }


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
