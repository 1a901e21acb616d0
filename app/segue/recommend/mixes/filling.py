"""Giving a mix its songs, and deciding when it is drawn anew.

A mix is drawn when it is next wanted, by a request or for a playlist, so one that nobody plays costs nothing.
"""

import logging
import time
import zlib
from typing import Any

from sqlalchemy import func, select

from segue.core.errors import Invalid
from segue.db.dialect import upsert_row
from segue.db.tables import plays, songs
from segue.db.transactions import reading, writing
from segue.jobs.service import any_open
from segue.jobs.tables import jobs
from segue.recommend.mixes.service import Mix, get_mix, list_mixes
from segue.recommend.mixes.tables import mixes
from segue.recommend.mixes.targets import songs_for_playlists, songs_out_of_reach, update_playlists

log = logging.getLogger(__name__)
# A history that has doubled, and by this many songs, is an import rather than a day's listening.
HISTORY_LEAP = 20


def fill(mix: Mix, *, refresh: bool = False, publish: bool = True) -> Mix:
    """Give the mix its songs: this period's, less any that may no longer be played, topped up.

    With `publish`, a change is passed on to the mix's playlist."""
    from segue.recommend.mixes.drawing import Draw

    with reading() as db:
        history = db.scalar(select(func.count()).where(plays.c.user_key == mix.user_key)) or 0
        mix.analysing = any_open(db, jobs.c.queue == "gpu")
        on_server = None
        if mix.user_key and mix.definition.playlist:
            on_server = songs_for_playlists(db, mix.user_key)
        if on_server is None and (elsewhere := songs_out_of_reach(db, mix.user_key)):
            on_server = set(db.scalars(select(songs.c.key))) - elsewhere
    row, due_at, now = mix.row, mix.next_refresh_at, time.time()
    is_due = refresh or now >= (due_at or 0)
    edition = (row.edition if row else 0) + is_due
    stands = row and not is_due and not row.provisional and history < 2 * row.history + HISTORY_LEAP

    seed = zlib.crc32(f"{mix.user}\n{mix.id}\n{edition}".encode())
    draw = Draw(mix.user, mix.user_key, mix.definition, on_server, seed)
    mix.items, mix.fallback = draw.items(row.songs if row and stands else []), draw.fallback

    changes: dict[str, Any] = {"songs": mix.song_ids, "edition": edition}
    if not stands:
        changes |= {"provisional": mix.analysing or bool(mix.fallback), "history": history}
    if is_due:
        changes["refreshed_at"] = now
    if mix.user_key and (row is None or not changes.items() <= row._asdict().items()):
        _store(mix, changes, overrule=refresh, publish=publish)
    return mix


def current_playlists(user: str) -> list[Mix]:
    """The mixes that belong on the listener's server, filled."""
    with reading() as db:
        wanted = [mix for mix in list_mixes(db, user).values() if mix.definition.playlist]
    for mix in wanted:
        try:
            fill(mix, publish=False)
        except Invalid as error:
            # Such as a genre that a new model lacks. It must not hold up the others.
            log.warning("The mix %r cannot be drawn: %s", mix.id, error)
            mix.row = None
    return wanted


def _store(mix: Mix, changes: dict[str, Any], *, overrule: bool, publish: bool) -> None:
    assert mix.user_key
    with writing() as db:
        # It may have been redefined or deleted, or its listener erased, while it was drawn.
        now = list_mixes(db, mix.user).get(mix.id)
        if now and (now.user_key, now.definition) == (mix.user_key, mix.definition):
            if now.row == mix.row or overrule:
                upsert_row(db, mixes, {"user_key": mix.user_key, "id": mix.id, **changes}, update=changes)
            mix.row = get_mix(db, mix.user, mix.id).row
            if publish and mix.definition.playlist:
                update_playlists(db, mix.user_key)
