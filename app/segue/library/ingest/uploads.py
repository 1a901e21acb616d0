"""A song that has nothing but its audio takes the file's tags, so that listens can be matched to it."""

from collections.abc import Mapping

from sqlalchemy import Connection

from segue.audio.tags import Tags
from segue.jobs.running import Job
from segue.library.analysis.handlers import analyse_local
from segue.library.ingest.saving import save_songs
from segue.library.songs.service import nameless_songs


def analyse_and_name(jobs: list[Job]) -> None:
    analyse_local(jobs, _name_from_tags)


def _name_from_tags(db: Connection, tags: Mapping[int, Tags]) -> None:
    if tags:
        changes = (
            {
                "id": song.id,
                **{name: tag for name, tag in tags[song.key].fields.items() if getattr(song, name) is None},
            }
            for song in nameless_songs(db, tags)
        )
        save_songs(db, changes)
