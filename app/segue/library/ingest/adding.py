"""The job for audio that comes without a song's id: finding or making its song, and analysing it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import PureWindowsPath
from typing import Any

from sqlalchemy import Connection, select, update

from segue.audio.errors import AudioError
from segue.audio.tags import Tags, read_tags
from segue.core.values import MAX_ID_CHARS, one_line
from segue.db.dialect import among
from segue.db.tables import Record, songs
from segue.db.transactions import writing
from segue.jobs.running import Job, Lost
from segue.jobs.tables import jobs
from segue.library.analysis.handlers import analyse_local
from segue.library.analysis.service import await_upload
from segue.library.ingest.file_names import has_own_audio, remember_file_names, song_named_by_table
from segue.library.ingest.saving import save_songs
from segue.library.songs.audio import discard_upload, is_local, open_local
from segue.library.songs.lookup import find_copies
from segue.library.songs.matching import name_key
from segue.library.songs.service import ensure_songs, find_songs

# Of the audio's fingerprint, in the id of a song whose file's name is taken.
MARK_CHARS = 8


def add_audio(batch: list[Job]) -> None:
    for job in batch:
        if "song" not in job.params:
            with suppress(Lost):
                _place(job)
    if placed := [job for job in batch if "song" in job.params]:
        stems = {job.params["song"]: _stem(job.params["file_name"]) for job in placed}
        analyse_local(placed, partial(_name_songs, stems))


def _place(job: Job) -> None:
    """Leave the file waiting on its song, or end the job."""
    audio, path = job.params["audio"], job.params["file_name"]
    try:
        with open_local(audio) as file:
            tags = read_tags(file)
    except (AudioError, FileNotFoundError) as error:
        with writing() as db:
            job.fail(
                db, str(error) if isinstance(error, AudioError) else "The file is gone. Upload it again."
            )
        return
    with writing() as db:
        job.held_row(db)
        song = next((song for song in _songs_meant(db, path, tags) if _takes(song, tags)), None)
        if song and has_own_audio(song):
            discard_upload(db, audio)
            job.succeed(db, {"song": song.id, "skipped": "The song has this audio already."})
            return
        key = song.key if song else _make_song(db, path, tags)
        await_upload(db, key, audio)
        db.execute(update(jobs).where(jobs.c.id == job.id).values(params=job.params | {"song": key}))
    job.params["song"] = key


def _songs_meant(db: Connection, path: str, tags: Tags) -> Iterator[Record]:
    """The surest first."""
    if song := song_named_by_table(db, path):
        yield song
    ids = _ids_for(path, tags)
    by_id = {song.id: song for song in db.execute(select(songs).where(among(db, songs.c.id, ids)))}
    yield from (by_id[name] for name in ids if name in by_id and not _is_another(by_id[name], tags))
    artist, _, title = _stem(path).partition(" - ")
    described = tags.fields if tags.fields["title"] else tags.fields | {"artist": artist, "title": title}
    yield from (song for song in find_copies(db, [described])[0] if not song.deleted)


def _is_another(song: Record, tags: Tags) -> bool:
    """A file such as `12.mp3` may have a song's id for a name by chance."""
    names = [(getattr(song, name), tags.fields[name]) for name in ("artist", "title")]
    return all(ours and theirs and name_key(ours) != name_key(theirs) for ours, theirs in names)


def _takes(song: Record, tags: Tags) -> bool:
    """No song loses its audio to a namesake: it has none, or else this same audio."""
    if not has_own_audio(song):
        return True
    if is_local(audio := song.new_audio or song.audio):
        with suppress(AudioError, OSError), open_local(audio) as file:
            return read_tags(file).fingerprint == tags.fingerprint
    return False


def _make_song(db: Connection, path: str, tags: Tags) -> int:
    """It stays out of lists until its analysis has succeeded."""
    ids = _ids_for(path, tags)
    song_id = ids[-1] if find_songs(db, ids[:1]) else ids[0]
    key = ensure_songs(db, [song_id], vouched=False)[song_id]
    remember_file_names(db, {key: path}, uploaded=True)
    return key


def _name_songs(stems: Mapping[int, str], db: Connection, tags: Mapping[int, Tags]) -> None:
    """By their tags, or else after their files."""
    changes: list[dict[str, Any]] = []
    for song in db.execute(select(songs).where(among(db, songs.c.key, tags))):
        fields = tags[song.key].fields | {"title": tags[song.key].fields["title"] or stems[song.key]}
        changes.append(
            {"id": song.id} | {name: fields[name] for name in fields if getattr(song, name) is None}
        )
    save_songs(db, changes)


def _ids_for(path: str, tags: Tags) -> list[str]:
    """Its plain name, by which a table may know it, unless that is its track number; then a marked one."""
    stem = _stem(path)
    marked = f"{stem} #{tags.fingerprint[:MARK_CHARS]}"
    return [marked] if stem.lstrip("0") == str(tags.fields["track"]) else [stem, marked]


def _stem(path: str) -> str:
    stem = one_line(PureWindowsPath(path).stem).strip()[: MAX_ID_CHARS - MARK_CHARS - len(" #")]
    # A browser cannot put an id of dots in an address.
    return stem if stem.strip(".") else "audio"
