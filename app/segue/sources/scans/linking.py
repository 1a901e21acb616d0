"""The second step of a scan: deciding which song each new file is."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from sqlalchemy import Connection, func, select

from segue.db.dialect import among
from segue.db.tables import Record, songs
from segue.library.listeners.matches import SAME_LENGTH_S
from segue.library.songs.matching import recording_key
from segue.library.songs.service import find_songs
from segue.sources.scans.tables import files


def link_new_files(db: Connection) -> dict[int, str]:
    """A song's id by the key of each file that has none.

    Each rule sees all the files before the next sees any, so a mere namesake never takes the song of a
    file that has moved.
    """
    unlinked = select(files).where(files.c.song.is_(None), files.c.state == "present")
    if not (new := db.execute(unlinked.order_by(files.c.key)).all()):
        return {}
    linked = files.c.song.is_not(None)
    present = db.execute(
        select(files.c.identity, files.c.song).where(linked, files.c.state == "present")
    ).all()
    absent = db.execute(select(files).where(linked, files.c.state != "present").order_by(files.c.key)).all()
    # Files of one identity are one file that has moved, or copies of it, and go to the same song.
    decided = {file.identity: file.song for file in (*absent, *present)}
    # Songs that have a file.
    taken = {decided[file.identity] for file in (*present, *new) if file.identity in decided}

    def apply(rule: Callable[[Record], Iterable[str]]) -> list[Record]:
        for file in new:
            if file.identity not in decided and (
                song := next((s for s in rule(file) if s not in taken), None)
            ):
                decided[file.identity] = song
                taken.add(song)
        return [file for file in new if file.identity not in decided]

    by_audio, by_path = _grouped(absent, "fingerprint"), _grouped(absent, "path")
    # Moved and retagged.
    apply(lambda file: (old.song for old in by_audio.get(file.fingerprint, ())))
    # Edited or encoded again where it lay.
    left = apply(lambda file: (old.song for old in by_path.get(file.path, ()) if _names(old) == _names(file)))
    # Scanned by another service, whose export this one has imported.
    imported = find_songs(db, [_new_id(file) for file in left])
    left = apply(lambda file: [_new_id(file)] if _new_id(file) in imported else [])

    # Known from a player, a history or a table, or from a file that this one replaces.
    by_mbid = _without_upload(db, "mbid", {file.tags["mbid"] for file in left})
    left = apply(lambda file: (song.id for song in by_mbid.get(file.tags["mbid"], ())))
    by_names = _without_upload(db, "recording", set(map(_recording, left)))
    apply(lambda file: _namesakes(file, by_names.get(_recording(file), ()), same_album=True))
    apply(lambda file: _namesakes(file, by_names.get(_recording(file), ()), same_album=False))

    return {file.key: decided.get(file.identity, _new_id(file)) for file in new}


def _new_id(file: Record) -> str:
    return f"file-{file.identity}"


def _names(file: Record) -> tuple[str | None, str | None]:
    return file.tags["artist"], file.tags["title"]


def _recording(file: Record) -> str | None:
    return recording_key(*_names(file))


def _namesakes(file: Record, candidates: Sequence[Record], *, same_album: bool) -> Iterable[str]:
    mbid, length = file.tags["mbid"], file.tags["duration_s"]
    for song in candidates:
        other_mbid = mbid and song.mbid and mbid != song.mbid
        other_length = length and song.duration_s and abs(length - song.duration_s) > SAME_LENGTH_S
        if not (other_mbid or other_length) and (song.album == file.tags["album"] or not same_album):
            yield song.id


def _without_upload(db: Connection, column: str, values: set[str | None]) -> dict[object, list[Record]]:
    """Deleted songs come last, but do come: a file must not bring one back under another id."""
    uploaded = func.coalesce(songs.c.new_audio, songs.c.audio, "").startswith("upload:")
    query = select(*songs.c["id", "mbid", "recording", "album", "duration_s"])
    query = query.where(among(db, songs.c[column], values - {None}), songs.c[column].is_not(None), ~uploaded)
    return _grouped(db.execute(query.order_by(songs.c.deleted, songs.c.key)), column)


def _grouped(rows: Iterable[Record], column: str) -> dict[object, list[Record]]:
    groups: dict[object, list[Record]] = defaultdict(list)
    for row in rows:
        groups[getattr(row, column)].append(row)
    return groups
