"""The job that brings a folder's playlists in line with a listener's mixes."""

import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import select

from segue.core.errors import Invalid
from segue.core.values import one_line
from segue.db.dialect import among
from segue.db.tables import Record, songs, users
from segue.db.transactions import reading
from segue.jobs.running import Job
from segue.library.songs.audio import file_of
from segue.recommend.mixes.filling import current_playlists
from segue.sources.connections.service import take_turn, update_connection
from segue.sources.playlist_files.folder import write_playlists

# A song that was disliked, hidden or moved leaves its playlist within this time.
LOOK_EVERY_S = 900


def write_mixes(job: Job) -> dict[str, Any]:
    connection = take_turn(job)
    with reading() as db:
        user = db.execute(select(users.c.id).where(users.c.key == connection.user_key)).scalar_one()
    mixes = current_playlists(user)
    wanted = {song for mix in mixes for song in mix.song_ids}
    with reading() as db:
        found = {song.id: song for song in db.execute(select(songs).where(among(db, songs.c.id, wanted)))}
    playlists = [
        (str(mix.definition.name), entries)
        for mix in mixes
        if (entries := _entries([found[song] for song in mix.song_ids if song in found], connection.options))
    ]
    try:
        write_playlists(Path(connection.url), user, playlists)
    except OSError as error:
        raise Invalid(f"Could not write to the playlist folder: {error.strerror}.") from None
    with job.chunk() as db:
        now = time.time()
        due_at = min([now + LOOK_EVERY_S, *(mix.check_at for mix in mixes)])
        update_connection(db, connection, error=None, failures=0, succeeded_at=now, due_at=due_at)
    return {"playlists": len(playlists)}


def _entries(listed: Sequence[Record], options: Mapping[str, Any]) -> bytes:
    entries = []
    for song in listed:
        path = file_of(song.audio)
        line = os.fsencode(as_player_sees(path, **options)) if path else b""
        # The format has no way to spell a line break in a path.
        if len(line.splitlines()) == 1:
            name = one_line(" - ".join(filter(None, (song.artist, song.title or song.id))))
            entries.append(f"#EXTINF:{round(song.duration_s or -1)},{name}\n".encode() + line + b"\n")
    return b"".join(entries)


def as_player_sees(path: Path, *, relative_to: str | None, prefixes: Mapping[str, str]) -> str:
    text = str(path)
    if relative_to:
        text = os.path.relpath(path, relative_to)
    elif holding := [old for old in prefixes if path.is_relative_to(old)]:
        old = max(holding, key=len)
        new = prefixes[old]
        separator = "\\" if "\\" in new else "/"
        text = separator.join([new.rstrip(separator)] * bool(new) + list(path.relative_to(old).parts))
    # Players take such a line for a comment, or drop its leading space.
    return f"./{text}" if text.startswith(("#", " ", "\t")) else text
