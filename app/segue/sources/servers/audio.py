"""Analysing a song through the server that has it."""

from typing import Any

from sqlalchemy import Connection, Select, select, update

from segue.core import storage
from segue.core.errors import Invalid
from segue.db.counting import count
from segue.db.tables import Record, songs
from segue.db.transactions import reading
from segue.jobs.running import Job
from segue.jobs.service import any_open, enqueue
from segue.jobs.tables import jobs
from segue.library.analysis.service import request_analysis
from segue.sources.connections.http import Away
from segue.sources.connections.service import find_connection, note_failure, update_connection
from segue.sources.connections.tables import connections
from segue.sources.servers.catalogue import AUDIO
from segue.sources.servers.jobs import ANALYSE_LIBRARY
from segue.sources.servers.service import copies_of, links_in_reach, songs_on_server, update_playlists
from segue.sources.servers.subsonic.client import LOGIN_ERRORS, NOT_FOUND, Refused, Subsonic
from segue.sources.servers.tables import links

WILL_RETRY = "It is tried again after the next sync."
WAVE = 100


def start_analysis(db: Connection, user_key: int, *, retry_all: bool) -> None:
    """Have new songs analysed, with the listener's that could not be fetched, or all that failed."""
    failed = update(songs).where(songs.c.audio == AUDIO, songs.c.analysis == "failed")
    failed = failed.where(songs.c.key.in_(songs_on_server(user_key)))
    if not retry_all:
        failed = failed.where(songs.c.analysis_error.endswith(WILL_RETRY))
    db.execute(failed.values(analysis="none", analysis_error=None))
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
                healthy = select(connections.c.user_key).where(connections.c.error.is_(None))
                for user_key in db.scalars(healthy).all():
                    update_playlists(db, user_key)
                return {"songs": job.done}
            request_analysis(db, wave, parent=job.id)


def analyse_track(job: Job) -> dict[str, Any]:
    from segue.library.analysis.handlers import SUPERSEDED, analyse_fetched

    with reading() as db:
        if db.scalar(select(songs.c.audio).where(songs.c.key == job.params["song"])) != AUDIO:
            return SUPERSEDED
        copies = copies_of(db, job.params["song"])
    failure = f"No connected Subsonic server has this song just now. {WILL_RETRY}"
    with storage.scratch_folder() as folder:
        for copy in copies:
            try:
                Subsonic.of(copy).download(copy.remote_id, folder / "audio")
            except (Away, Refused) as error:
                failure = _note(job, copy, error)
            else:
                return analyse_fetched(job, folder / "audio")
    raise Invalid(failure)


def _unheard() -> Select[int]:
    in_reach = links_in_reach().where(links.c.song_key == songs.c.key).exists()
    return select(songs.c.key).where(songs.c.audio == AUDIO, songs.c.analysis == "none", in_reach)


def _note(job: Job, copy: Record, error: Away | Refused) -> str:
    code = error.code if isinstance(error, Refused) else None
    whole_server = code in LOGIN_ERRORS or (code is None and not Subsonic.of(copy).answers())
    with job.chunk() as db:
        connection = find_connection(db, copy.user_key, "subsonic")
        if whole_server and connection and connection.credential == copy.credential:
            note_failure(db, connection, str(error))
            update_connection(db, connection, down=True)
    passing = whole_server or code in (None, NOT_FOUND)
    return f"{error} {WILL_RETRY}" if passing else str(error)
