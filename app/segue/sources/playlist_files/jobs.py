from sqlalchemy import Connection, select

from segue.db.tables import songs
from segue.jobs.kinds import Kind
from segue.recommend.lists.song_keys import NO_KEYS, SongKeys
from segue.recommend.mixes.targets import PlaylistTarget
from segue.sources.connections.service import Remote, find_connection, note_failed_job, start_job

WRITE_PLAYLISTS = Kind("write-playlists", on_failure=note_failed_job)
FOLDER = Remote("playlists", WRITE_PLAYLISTS, first_pause_s=30, longest_pause_s=900, is_local=True)

has_file = songs.c.audio.startswith("file:")


def _songs_with_files(db: Connection, user_key: int) -> SongKeys:
    if not find_connection(db, user_key, FOLDER.name):
        return NO_KEYS
    return SongKeys.read(db, select(songs.c.key).where(has_file))


def _write_soon(db: Connection, user_key: int) -> None:
    if find_connection(db, user_key, FOLDER.name):
        start_job(db, user_key, FOLDER.name)


FOLDER_TARGET = PlaylistTarget(_songs_with_files, _write_soon)
