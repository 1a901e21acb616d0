"""The third step of a scan: telling songs what became of their files."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from more_itertools import sliced
from sqlalchemy import Connection, delete, func, select, update

from segue.db.dialect import among, rows_of, upsert
from segue.db.tables import Record, songs
from segue.db.transactions import reading
from segue.library.ingest.saving import save_songs
from segue.library.songs.audio import file_audio, is_local, upload_of
from segue.sources.scans.linking import link_new_files
from segue.sources.scans.report import Progress, Report
from segue.sources.scans.tables import files, scanned_songs

# The fingerprint covers only the start, so a file that was read while it was being copied shows by its size.
SIZE_SLACK = 0.1
SONGS_AT_A_TIME = 250


def save_changes(progress: Progress) -> None:
    with reading() as db:
        links = link_new_files(db)
    for chunk in sliced(list(links.items()), 2000):
        keys, ids = zip(*chunk, strict=True)
        with progress.chunk() as db:
            link = rows_of(db, files, {"key": keys, "song": ids})
            db.execute(update(files).where(files.c.key == link.c.key).values(song=link.c.song))

    with reading() as db:
        # A song that was deleted and then put back has lost its audio.
        audio = func.coalesce(songs.c.audio, "")
        restored = ~songs.c.deleted & ~audio.startswith("file:") & ~audio.startswith("upload:")
        due = (
            select(files.c.song).outerjoin(songs, songs.c.id == files.c.song).where(files.c.song.is_not(None))
        )
        due = due.where(files.c.unsaved | (restored & (files.c.state == "present"))).order_by(files.c.key)
        song_ids = list(dict.fromkeys(db.scalars(due)))
    for song_chunk in sliced(song_ids, SONGS_AT_A_TIME):
        with progress.chunk() as db:
            _save(db, song_chunk, progress.report)


def _save(db: Connection, ids: Sequence[str], report: Report) -> None:
    copies = defaultdict(list)
    for file in db.execute(select(files).where(among(db, files.c.song, ids)).order_by(files.c.key)):
        copies[file.song].append(file)
    taken = (scanned_songs.c[name].label(f"scanned_{name}") for name in ("tags", "fingerprint", "size"))
    query = select(songs, *taken, scanned_songs.c.unanalysed)
    query = query.outerjoin(scanned_songs, scanned_songs.c.song_key == songs.c.key)
    stored = {song.id: song for song in db.execute(query.where(among(db, songs.c.id, ids)))}

    changes, sources, superseded = [], {}, []
    for song_id in ids:
        song, file = stored.get(song_id), _source(copies[song_id], stored.get(song_id))
        if file.state == "present":
            superseded += [copy.key for copy in copies[song_id] if copy.state == "gone"]
        if song and song.deleted:
            report.skipped += file.state == "present"
        elif file.state == "present":
            sources[song_id] = file
            if change := _change(song, file):
                changes.append({"id": song_id, **change})
                report.added += song is None
                report.updated += song is not None
        elif song and file.state == "gone" and song.audio == file_audio(file.path) and not song.missing:
            changes.append({"id": song_id, "missing": True})
            report.missing += 1

    keys = {song_id: song.key for song_id, song in stored.items()} | save_songs(db, changes).keys
    columns = {
        name: [getattr(file, name) for file in sources.values()] for name in ("tags", "fingerprint", "size")
    }
    columns["unanalysed"] = [_needs_analysis(stored.get(id_), file) for id_, file in sources.items()]
    upsert(db, scanned_songs, {"song_key": [keys[id_] for id_ in sources], **columns}, update=list(columns))
    db.execute(delete(files).where(among(db, files.c.key, superseded)))
    db.execute(update(files).where(among(db, files.c.song, ids), files.c.unsaved).values(unsaved=False))


def _source(copies: Sequence[Record], song: Record | None) -> Record:
    """The copy that speaks for the song: one that is present, and if it can be, the one that it has."""
    return max(
        copies, key=lambda file: (file.state == "present", bool(song and song.audio == file_audio(file.path)))
    )


def _change(song: Record | None, file: Record) -> dict[str, Any]:
    """A tag overwrites a field only when the tag has changed, so that the user's corrections stay."""
    if song is None:
        return {**file.tags, "audio": file_audio(file.path)}
    if song.scanned_tags is None or not is_local(song.audio):
        wanted = {name: value for name, value in file.tags.items() if getattr(song, name) is None}
    else:
        wanted = {name: value for name, value in file.tags.items() if value != song.scanned_tags[name]}
    if not upload_of(song.audio):
        wanted["audio"] = file_audio(file.path)
    wanted["missing"] = False
    return {name: value for name, value in wanted.items() if value != getattr(song, name)}


def _needs_analysis(song: Record | None, file: Record) -> bool:
    if song is None:
        return True
    if upload_of(song.audio):
        return False
    same_audio = file.fingerprint == song.scanned_fingerprint and is_local(song.audio)
    if not same_audio or abs(file.size - song.scanned_size) > SIZE_SLACK * song.scanned_size:
        return True
    return bool(song.unanalysed or song.analysis != "done")
