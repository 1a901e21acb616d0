"""The second step of a scan: deciding which song each new file is."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count

from more_itertools import sliced
from sqlalchemy import Connection, func, select

from segue.db.dialect import among
from segue.db.tables import Record, songs
from segue.library.songs.audio import file_audio, upload_of
from segue.library.songs.identity import same_recording
from segue.library.songs.lookup import find_copies
from segue.library.songs.matching import album_key
from segue.library.songs.service import find_songs
from segue.sources.scans.tables import files
from segue.sources.scans.walking import STAMP_PREFIX

FILES_AT_A_TIME = 2000


def main_file(copies: Sequence[Record], song: Record | None) -> Record:
    """The file that speaks for a song: one that is present, and if it can be, the one that it has."""

    def fitness(file: Record) -> tuple[bool, ...]:
        if song is None:
            return (file.state == "present",)
        alike = (file.tags.get(name) == getattr(song, name) for name in ("mbid", "album", "title"))
        return file.state == "present", song.audio == file_audio(file.path), *alike

    return max(copies, key=fitness)


def find_strays(db: Connection) -> list[int]:
    """The keys of files that share a song with a file of another recording, as after a retagging."""
    comparable = files.c.state == "present", files.c.stamp.startswith(STAMP_PREFIX)
    changed = select(files.c.song).where(files.c.unsaved)
    mixed = select(files.c.song).where(*comparable, files.c.song.in_(changed)).group_by(files.c.song)
    ids = db.scalars(mixed.having(func.count(files.c.identity.distinct()) > 1)).all()
    shared = select(files).where(*comparable, among(db, files.c.song, ids)).order_by(files.c.path)
    by_song, strays = _grouped(db.execute(shared), lambda file: file.song), []
    # A deleted song keeps all its files, or they would come back under other ids.
    for song in db.execute(select(songs).where(among(db, songs.c.id, ids), ~songs.c.deleted)):
        main = main_file(by_song[song.id], song)
        others = (file for file in by_song[song.id] if file.identity != main.identity)
        strays += [file.key for file in others if not same_recording(file.tags, main.tags)]
    return strays


def link_new_files(db: Connection) -> dict[int, str]:
    """A song's id by the key of each file that has none.

    Each rule sees all the files before the next sees any, so a mere namesake never takes the song of a
    file that has moved.
    """
    unlinked = select(files).where(files.c.song.is_(None), files.c.state == "present")
    if not (new := db.execute(unlinked.order_by(files.c.identity)).all()):
        return {}
    linked = files.c.song.is_not(None)
    present = db.execute(
        select(files.c.identity, files.c.song).where(linked, files.c.state == "present")
    ).all()
    absent = db.execute(select(files).where(linked, files.c.state != "present").order_by(files.c.key)).all()
    # Files of one identity are one file that has moved, or copies of it, and go to the same song.
    decided = {file.identity: file.song for file in present}
    # Songs that have a file.
    taken = {file.song for file in present}

    def apply(rule: Callable[[Record], Iterable[str]]) -> list[Record]:
        for file in new:
            if file.identity not in decided and (
                song := next((s for s in rule(file) if s not in taken), None)
            ):
                decided[file.identity] = song
                taken.add(song)
        return [file for file in new if file.identity not in decided]

    for mark in CONTINUITIES:
        apply(_successors(absent, mark))
    # Scanned by another service, whose export this one has imported.
    imported = find_songs(db, [_new_id(file) for file in new if file.identity not in decided])
    left = apply(lambda file: [_new_id(file)] if _new_id(file) in imported else [])

    # Known from a player, a history or a table, or from a file that this one replaces.
    copies = _copies_without_upload(db, left)
    apply(lambda file: (song for song, same_album in copies[file.key] if same_album))
    apply(lambda file: (song for song, _ in copies[file.key]))

    # Its own id is taken where an earlier copy of it has since been retagged.
    apply(lambda file: (_new_id(file) + (f"-{number}" if number > 1 else "") for number in count(1)))
    return {file.key: decided[file.identity] for file in new}


def _new_id(file: Record) -> str:
    return f"file-{file.identity}"


def _successors(
    absent: Sequence[Record], mark: Callable[[Record], Hashable]
) -> Callable[[Record], Iterable[str]]:
    """A rule that offers each absent file's song once, to a new file with the same mark."""
    songs_by_mark = {key: (old.song for old in group) for key, group in _grouped(absent, mark).items()}
    return lambda file: songs_by_mark.get(mark(file), ())


def _copies_without_upload(db: Connection, new: list[Record]) -> dict[int, list[tuple[str, bool]]]:
    """By file, the songs that it may join, and whether each is of its album. Deleted songs are among them: a
    file must not bring one back under another id."""
    copies = {}
    for some in sliced(new, FILES_AT_A_TIME):
        for file, found in zip(some, find_copies(db, [file.tags for file in some]), strict=True):
            album = album_key(file.tags["album"] or "")
            free = (song for song in found if not upload_of(song.new_audio or song.audio))
            copies[file.key] = [(song.id, album_key(song.album or "") == album) for song in free]
    return copies


def _grouped(rows: Iterable[Record], mark: Callable[[Record], Hashable]) -> dict[Hashable, list[Record]]:
    groups: dict[Hashable, list[Record]] = defaultdict(list)
    for row in rows:
        groups[mark(row)].append(row)
    return groups


# What a new file may share with one that has gone, and so be the same file. The surest comes first.
CONTINUITIES: tuple[Callable[[Record], Hashable], ...] = (
    # Moved.
    lambda file: file.identity,
    # Moved, and retagged or read by an earlier version.
    lambda file: (file.fingerprint, file.tags["title"], file.tags["album"]),
    lambda file: file.fingerprint,
    # Edited, encoded again or downloaded further, where it lay.
    lambda file: (file.path, file.tags["artist"], file.tags["title"]),
)
