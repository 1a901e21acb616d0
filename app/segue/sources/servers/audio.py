"""Analysing a song through the server that has it."""

from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Select, select

from segue.core import storage
from segue.core.errors import Invalid
from segue.core.settings import get_settings
from segue.core.units import MEGABYTE
from segue.db.counting import count
from segue.db.tables import Record, songs
from segue.db.transactions import reading, writing
from segue.jobs.running import Job, Lost
from segue.jobs.service import any_open, enqueue
from segue.jobs.tables import jobs
from segue.library.analysis.service import request_analysis
from segue.library.analysis.state import fail_for_now, failed_for_now, has_failed, mark_unanalysed
from segue.sources.connections.http import Away, patiently, read_body
from segue.sources.connections.service import find_connection, note_failure, start_job, update_connection
from segue.sources.connections.tables import connections
from segue.sources.servers.jobs import ANALYSE_LIBRARY
from segue.sources.servers.protocol import SERVERS, MusicServer, Refused, server_of
from segue.sources.servers.service import copies_of, has_server_audio, links_in_reach, songs_on_servers
from segue.sources.servers.tables import links

WAVE = 100
LONGEST_DOWNLOAD_S = 480


def start_analysis(db: Connection, user_key: int, *, retry_all: bool) -> None:
    """Have new songs analysed, with the listener's that could not be fetched, or all that failed."""
    theirs = songs.c.key.in_(songs_on_servers(user_key))
    mark_unanalysed(db, has_server_audio(), theirs, has_failed if retry_all else failed_for_now)
    # One that is running may have just seen its last song.
    will_look_again = any_open(db, jobs.c.kind == ANALYSE_LIBRARY.name, jobs.c.state != "running")
    if not will_look_again and db.scalar(select(_unheard().exists())):
        enqueue(db, ANALYSE_LIBRARY)


def analyse_library(job: Job) -> dict[str, int]:
    """Songs that somebody has played go first, as mixes are drawn from what those sound like."""
    while True:
        job.wait_for_turn()
        with reading() as db:
            left = count(db, _unheard())
            wave = db.scalars(_unheard().order_by(songs.c.played.desc(), songs.c.key).limit(WAVE)).all()
        with job.chunk() as db:
            job.done = job.checkpoint or 0
            job.total, job.checkpoint = job.done + left, job.done + len(wave)
            if not wave:
                healthy = connections.c.kind.in_(SERVERS), connections.c.error.is_(None)
                for connection in db.execute(select(connections).where(*healthy)).all():
                    start_job(db, connection.user_key, connection.kind)
                return {"songs": job.done}
            request_analysis(db, wave, parent=job.id)


def analyse_track(job: Job) -> dict[str, Any]:
    from segue.library.analysis.handlers import SUPERSEDED, analyse_fetched

    with reading() as db:
        if db.scalar(select(songs.c.audio).where(songs.c.key == job.params["song"])) != job.params["audio"]:
            return SUPERSEDED
        copies = copies_of(db, job.params["song"])
    failure: Invalid = Away("No connected music server has this song just now.")
    with storage.scratch_folder() as folder:
        for copy in copies:
            try:
                download(server_of(copy), copy.remote_id, folder / "audio")
            except (Away, Refused) as error:
                failure = error
                _note_if_down(job, copy, error)
            except Invalid as error:
                failure = error
            else:
                return analyse_fetched(job, folder / "audio")
    if isinstance(failure, Away | Refused):
        with writing() as db:
            fail_for_now(db, job, f"{failure} It is tried again after the next sync.")
        # The job has ended.
        raise Lost
    raise failure


def download(server: MusicServer, track: str, target: Path) -> None:
    most_bytes = get_settings().max_audio_mb * MEGABYTE
    read = partial(read_body, server.url, most_bytes=most_bytes, most_s=LONGEST_DOWNLOAD_S)

    def save() -> None:
        with server.open_audio(track, {}, to_play=False) as response, target.open("wb") as file:
            file.writelines(read(response))

    patiently(save)


def _unheard() -> Select[int]:
    in_reach = links_in_reach().where(links.c.song_key == songs.c.key).exists()
    return select(songs.c.key).where(has_server_audio(), songs.c.analysis == "none", in_reach)


def _note_if_down(job: Job, copy: Record, error: Invalid) -> None:
    try:
        server_of(copy).ping()
    except Invalid:
        with job.chunk() as db:
            connection = find_connection(db, copy.user_key, copy.kind)
            if connection and connection.credential == copy.credential:
                note_failure(db, connection, str(error))
                update_connection(db, connection, down=True)
