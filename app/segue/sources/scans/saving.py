"""The third step of a scan: telling songs what became of their files."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from more_itertools import sliced
from sqlalchemy import Connection, delete, exists, func, select, update

from segue.db.dialect import among, rows_of
from segue.db.tables import Record, songs
from segue.db.transactions import reading
from segue.db.upserts import upsert
from segue.library.analysis.state import mark_unanalysed
from segue.library.ingest.saving import save_songs
from segue.library.songs.audio import file_audio, is_local, upload_of
from segue.sources.scans.linking import find_strays, link_new_files, main_file
from segue.sources.scans.report import Progress, Report
from segue.sources.scans.tables import files, scanned_songs

# The fingerprint covers only the start, so a file that was read while it was being copied shows by its size
# or its length. Less growth than this may be a picture in its tags.
SIZE_SLACK = 0.1
LENGTH_SLACK_S = 0.5
SONGS_AT_A_TIME = 250
FILES_AT_A_TIME = 2000


def save_changes(progress: Progress) -> None:
    with reading() as db:
        strays = find_strays(db)
    _update_files(progress, strays, song=None)
    with reading() as db:
        links = link_new_files(db)
    for chunk in sliced(list(links.items()), FILES_AT_A_TIME):
        keys, ids = zip(*chunk, strict=True)
        with progress.chunk() as db:
            link = rows_of(db, files, {"key": keys, "song": ids})
            db.execute(update(files).where(files.c.key == link.c.key).values(song=link.c.song))
    with reading() as db:
        left_behind = _left_behind(db)
    _update_files(progress, left_behind, state="gone")

    with reading() as db:
        # A song that was deleted and put back, or restored from a backup, has lost its audio.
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


def _update_files(progress: Progress, keys: list[int], **values: Any) -> None:
    for chunk in sliced(keys, FILES_AT_A_TIME):
        with progress.chunk() as db:
            db.execute(update(files).where(among(db, files.c.key, chunk)).values(unsaved=True, **values))


def _left_behind(db: Connection) -> list[int]:
    """A backup may name a folder that is somewhere else now. Once most of its files have been found, the rest
    are gone, and not merely out of sight."""
    other = files.alias()
    found = exists().where(other.c.song == files.c.song, other.c.state == "present").label("found")
    query = select(files.c.key, files.c.volume, songs.c.audio, found).join(songs, songs.c.id == files.c.song)
    away = db.execute(query.where(files.c.state == "away")).all()
    counts = Counter((file.volume, bool(file.found)) for file in away)
    moved = {volume for volume, _ in counts if counts[volume, True] >= counts[volume, False]}
    return [file.key for file in away if file.volume in moved and file.audio is None and not file.found]


def _save(db: Connection, ids: Sequence[str], report: Report) -> None:
    copies = defaultdict(list)
    for file in db.execute(select(files).where(among(db, files.c.song, ids)).order_by(files.c.path)):
        copies[file.song].append(file)
    taken = (scanned_songs.c[name].label(f"scanned_{name}") for name in ("tags", "fingerprint", "size"))
    query = select(songs, *taken).outerjoin(scanned_songs, scanned_songs.c.song_key == songs.c.key)
    stored = {song.id: song for song in db.execute(query.where(among(db, songs.c.id, ids)))}

    changes, sources, superseded = [], {}, []
    for song_id in ids:
        song = stored.get(song_id)
        file = main_file(copies[song_id], song)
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
        elif song and file.state == "gone" and _has_lost(song, file):
            changes.append({"id": song_id, "missing": True})
            report.missing += 1

    keys = {song_id: song.key for song_id, song in stored.items()} | save_songs(db, changes).keys
    heard = {id_ for id_, file in sources.items() if id_ in stored and _is_heard(stored[id_], file)}
    unheard = [
        keys[id_] for id_ in sources.keys() - heard if id_ in stored and not upload_of(stored[id_].audio)
    ]
    mark_unanalysed(db, among(db, songs.c.key, unheard))
    columns = {
        "tags": [file.tags for file in sources.values()],
        "fingerprint": [file.fingerprint for file in sources.values()],
        "size": [stored[id_].scanned_size if id_ in heard else file.size for id_, file in sources.items()],
    }
    upsert(db, scanned_songs, {"song_key": [keys[id_] for id_ in sources], **columns}, update=list(columns))
    db.execute(delete(files).where(among(db, files.c.key, superseded)))
    db.execute(update(files).where(among(db, files.c.song, ids), files.c.unsaved).values(unsaved=False))


def _had_file(song: Record) -> bool:
    """A restore takes the path from a song and leaves its analysis. Deleting it takes both."""
    restored = song.audio is None and song.analysis != "none"
    return song.scanned_tags is not None and (is_local(song.audio) or restored)


def _has_lost(song: Record, file: Record) -> bool:
    return not song.missing and song.audio in (file_audio(file.path), None) and _had_file(song)


def _change(song: Record | None, file: Record) -> dict[str, Any]:
    if song is None:
        return {**file.tags, "audio": file_audio(file.path)}
    wanted = {name: value for name, value in file.tags.items() if _tag_wins(song, name, file.tags)}
    wanted |= {"missing": False, "withdrawn": False}
    if not upload_of(song.audio):
        wanted["audio"] = file_audio(file.path)
    change = {name: value for name, value in wanted.items() if value != getattr(song, name)}
    # The credit and the list of artists are taken together or not at all.
    credit = {name: file.tags.get(name) for name in ("artist", "artists")}
    if change.get("artist", song.artist) != credit["artist"]:
        change.pop("artists", None)
    elif change.keys() & credit:
        change |= credit
    return change


def _tag_wins(song: Record, name: str, tags: dict[str, Any]) -> bool:
    """A tag overwrites a field only when the tag has changed, so that the user's corrections stay."""
    if not _had_file(song):
        # A song made from a history only stood in for the file.
        return getattr(song, name) is None or (song.origin == "history" and tags[name] is not None)
    before = song.scanned_tags.get(name)
    if song.scanned_tags.keys() != tags.keys():
        # An earlier version read the file, so a difference need not be a change of tags.
        return bool(getattr(song, name) == before)
    return bool(tags[name] != before)


def _is_heard(song: Record, file: Record) -> bool:
    """Whether the song's analysis, done or under way, is of this file's audio."""
    analysed = song.analysis == "done" or (song.analysis == "pending" and song.audio == file_audio(file.path))
    if not (analysed and _had_file(song) and file.fingerprint == song.scanned_fingerprint):
        return False
    lengths = [tags["duration_s"] or 0 for tags in (file.tags, song.scanned_tags)]
    grown = file.size > (1 + SIZE_SLACK) * song.scanned_size
    return not grown and bool(max(lengths) - min(lengths) <= LENGTH_SLACK_S)
