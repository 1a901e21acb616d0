"""The work of analysis jobs."""

import base64
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, update

from segue.audio.errors import AudioError, Silence, Unreadable
from segue.audio.fragments import preview_spectrogram
from segue.audio.model import Analysis
from segue.audio.tags import Tags, read_tags
from segue.audio.traits import SILENCE
from segue.core import storage
from segue.db.tables import songs
from segue.db.transactions import reading, writing
from segue.jobs.running import Job, Lost
from segue.library.analysis.model import get_analyser, get_model
from segue.library.analysis.state import fail_for_now, song_wanting
from segue.library.songs.audio import discard_upload, is_local, is_playable, open_local, upload_of
from segue.library.songs.recordings import regroup
from segue.library.songs.service import nameless_songs, touch_songs
from segue.library.songs.vectors import (
    add_model_space,
    by_label,
    drop_vectors,
    list_spaces,
    pack,
    save_vectors,
)

# What is learned from audio that could be decoded.
Finding = Analysis | Silence

SUPERSEDED = {"skipped": "The song was deleted, or given other audio, while it waited."}


def analyse_local(jobs: list[Job], save_names: Callable[[Connection, Mapping[int, Tags]], None]) -> None:
    """`save_names` is given the tags of the uploads whose songs have no names, by song key."""
    outcomes: dict[Job, Analysis | AudioError] = {}
    with ExitStack() as opened:
        paths: dict[Job, Path] = {}
        for job in jobs:
            try:
                paths[job] = opened.enter_context(open_local(job.params["audio"]))
            except (FileNotFoundError, PermissionError):
                outcomes[job] = Unreadable("The audio file is gone. Upload it, or scan its folder, again.")
        outcomes |= zip(paths, get_model().analyse_many(paths.values()), strict=True)
        tags = {}
        for job in _nameless_uploads(outcomes):
            with suppress(AudioError):
                tags[job] = read_tags(paths[job])
    with writing() as db:
        heard: dict[int, Finding] = {}
        for job, outcome in outcomes.items():
            with suppress(Lost):
                if isinstance(outcome, Finding) and not _would_silence(db, job, outcome):
                    job.held_row(db)
                    job.succeed(db, _accept(db, job, outcome, heard))
                elif not song_wanting(db, job.params):
                    # Its file was removed when a later upload took its place.
                    job.succeed(db, SUPERSEDED)
                elif isinstance(outcome, Unreadable):
                    fail_for_now(db, job, str(outcome))
                else:
                    job.fail(db, str(outcome))
        _save(db, heard)
        save_names(db, {job.params["song"]: tags[job] for job in tags if job.params["song"] in heard})


def analyse_fetched(job: Job, path: Path) -> dict[str, Any]:
    """For handlers of `analyse-SCHEME` jobs: analyse the file that they fetched, and return their result."""
    finding: Finding
    try:
        finding = get_model().analyse(path)
    except Silence as silence:
        # A provider's silent preview says nothing of the song.
        if not (is_playable(job.params["audio"]) or job.params["audio"].startswith("url:")):
            raise
        finding = silence
    heard: dict[int, Finding] = {}
    with job.chunk() as db:
        result = _accept(db, job, finding, heard)
        _save(db, heard)
    return result


def classify(job: Job) -> dict[str, Any]:
    model = get_model()
    with storage.local_path(job.file) as path:
        try:
            analysis = model.analyse(path)
        except Silence as silence:
            return _summary(silence)
        picture = {"spectrogram": preview_spectrogram(path).tolist()} if job.params["spectrogram"] else {}
    return {
        **_summary(analysis),
        "genres": by_label(model.info.labels, analysis.genres),
        "embedding": base64.b64encode(pack(analysis.embedding)).decode(),
        **picture,
    }


def _nameless_uploads(outcomes: Mapping[Job, Analysis | AudioError]) -> list[Job]:
    sound = (job for job, outcome in outcomes.items() if isinstance(outcome, Finding))
    uploads = {job.params["song"]: job for job in sound if upload_of(job.params["audio"])}
    with reading() as db:
        return [uploads[song.key] for song in nameless_songs(db, uploads)]


def _would_silence(db: Connection, job: Job, finding: Finding) -> bool:
    """A silent upload is a mistake where it would take the place of a song's audio."""
    song = song_wanting(db, job.params) if isinstance(finding, Silence) else None
    return bool(song and song.audio and song.new_audio)


def _accept(db: Connection, job: Job, finding: Finding, heard: dict[int, Finding]) -> dict[str, Any]:
    job.total, audio = 1, job.params["audio"]
    if (song := song_wanting(db, job.params)) is None:
        return SUPERSEDED
    done = {"analysis": "done", "analysis_error": None, "analysed_by": get_analyser(), "new_audio": None}
    db.execute(
        update(songs).where(songs.c.key == song.key), done | {"audio": audio, "heard": _traits(finding)}
    )
    if song.audio != audio:
        discard_upload(db, song.audio)
    # A song's length is known only from the whole of it, and links and providers give clips.
    if song.duration_s is None and is_local(audio):
        touch_songs(db, [song.key], duration_s=finding.duration_s)
    heard[song.key] = finding
    return {"song": song.id, **_summary(finding)}


def _save(db: Connection, heard: Mapping[int, Finding]) -> None:
    if sounds := {key: finding for key, finding in heard.items() if isinstance(finding, Analysis)}:
        model = get_model().info
        add_model_space(db, model)
        save_vectors(db, model.name, "embedding", {key: pack(a.embedding) for key, a in sounds.items()})
        save_vectors(db, model.name, "genres", {key: pack(a.genres) for key, a in sounds.items()})
    if silent := heard.keys() - sounds.keys():
        for space in list_spaces(db):
            if not space.imported:
                drop_vectors(db, space.name, silent)
    touch_songs(db, heard)
    regroup(db, list(heard))


def _traits(finding: Finding) -> dict[str, Any]:
    return asdict(finding.traits if isinstance(finding, Analysis) else SILENCE)


def _summary(finding: Finding) -> dict[str, Any]:
    model = get_model().info
    genre = model.labels[int(finding.genres.argmax())] if isinstance(finding, Analysis) else None
    return {
        "genre": genre,
        "duration_s": round(finding.duration_s, 3),
        "model": model.name,
        **_traits(finding),
    }
