"""Giving a mix its songs, and deciding when it is drawn anew.

A mix is drawn when it is next wanted, by a request or for a playlist, so one that nobody plays costs nothing.
The engine is imported on first use, as the server must start quickly.
"""

import logging
import time
import zlib
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from sqlalchemy import func, select

from segue.core.errors import Invalid
from segue.db.tables import plays
from segue.db.transactions import reading, writing
from segue.db.upserts import upsert_row
from segue.jobs.service import any_open
from segue.jobs.tables import jobs
from segue.recommend.lists.privacy import for_listener
from segue.recommend.mixes.rotation import Memory, read_memory, remember
from segue.recommend.mixes.service import Mix, get_mix, list_mixes
from segue.recommend.mixes.tables import mixes
from segue.recommend.mixes.targets import update_playlists

log = logging.getLogger(__name__)
# A history that has doubled, and by this many songs, is an import rather than a day's listening.
HISTORY_LEAP = 20


def current_mixes(user: str, *, publish: bool = True) -> dict[str, Mix]:
    """Without their songs, and with one for each taste that the listener has now."""
    from segue.recommend.mixes.tastes import follow_tastes

    follow_tastes(user, publish=publish)
    with reading() as db:
        return list_mixes(db, user)


def current_playlists(user: str) -> list[Mix]:
    """The mixes that are kept as playlists, filled."""
    wanted = [mix for mix in current_mixes(user, publish=False).values() if mix.definition.playlist]
    for mix in wanted:
        try:
            fill(mix, publish=False)
        except Invalid as error:
            # Such as a genre that a new model lacks. It must not hold up the others.
            log.warning("The mix %r cannot be drawn: %s", mix.id, error)
            mix.row = None
    return wanted


def fill(mix: Mix, *, refresh: bool = False, publish: bool = True) -> Mix:
    """Give the mix its songs: this period's, less any that may no longer be played, topped up.

    With `publish`, a change is passed on to the mix's playlist."""
    with reading() as db:
        history = db.scalar(select(func.count()).where(plays.c.user_key == mix.user_key)) or 0
        mix.analysing = any_open(db, jobs.c.queue == "gpu")
    row, due_at, now = mix.row, mix.next_refresh_at, time.time()
    is_due = refresh or now >= (due_at or 0)
    edition = (row.edition if row else 0) + is_due
    stands = bool(row and not is_due and not row.provisional and history < 2 * row.history + HISTORY_LEAP)
    unheard = _draw(mix, edition, row.songs if row and stands else [])

    if row and row.songs and mix.fallback and not is_due and set(row.songs) == set(mix.song_ids):
        # Before the first rebuild each process settles ties its own way, yet a playlist must equal its mix.
        mix.items.sort(key=lambda item: row.songs.index(item["id"]))

    changes: dict[str, Any] = {"songs": mix.song_ids, "edition": edition}
    if not stands:
        changes |= {"provisional": mix.analysing or bool(mix.fallback), "history": history}
    if is_due:
        changes["refreshed_at"] = now
    if not mix.user_key or (row and changes.items() <= row._asdict().items()):
        return mix
    with writing() as db:
        # It may have been redefined or deleted, or its listener erased, while it was drawn.
        stored = list_mixes(db, mix.user).get(mix.id)
        if stored and (stored.user_key, stored.definition) == (mix.user_key, mix.definition):
            if stored.row == row or refresh:
                upsert_row(db, mixes, {"user_key": mix.user_key, "id": mix.id, **changes}, update=changes)
                if mix.definition.rotate:
                    draw = {"user_key": mix.user_key, "mix": mix.id, "edition": edition, "at": now}
                    remember(db, draw | {"songs": mix.song_ids, "unheard": unheard}, topped_up=stands)
            mix.row = get_mix(db, mix.user, mix.id).row
            if publish and mix.definition.playlist:
                update_playlists(db, mix.user_key)
    return mix


def previewed(mix: Mix) -> Mix:
    _draw(mix, 1, [])
    return mix


def filtered(mix: Mix, asked: dict[str, Any]) -> Mix:
    """The songs of a filled mix that pass more filters, topped up. Nothing is stored or remembered."""
    query = mix.definition.query
    # Where every value must hold, the mix's own go on holding.
    joined = [name for name in asked if name in ("tag", "exclude") or name.startswith("not_")]
    more = {name: getattr(query, name) + asked[name] for name in joined if isinstance(asked[name], list)}
    changes: dict[str, Any] = {"query": query.model_copy(update=asked | more)}
    if "heard" in asked:
        changes["favourites"] = 0
    narrowed = replace(mix, definition=mix.definition.model_copy(update=changes))
    _draw(narrowed, mix.row.edition if mix.row else 1, mix.song_ids, asked)
    return narrowed


def _draw(mix: Mix, edition: int, kept_ids: list[str], asked: Collection[str] = ()) -> list[str]:
    """Set the mix's items, and return the ids of those that were added as unheard."""
    from segue.recommend.mixes.drawing import MixDraw
    from segue.recommend.mixes.scope import scope_of

    seed = zlib.crc32(f"{mix.user}\n{mix.id}\n{edition}".encode())
    definition = mix.definition.model_copy(update={"query": for_listener(mix.definition.query, mix.user_key)})
    draw = MixDraw(mix.user, definition, scope_of(mix), seed)
    mix.items = draw.kept(kept_ids, asked)
    if len(mix.items) < mix.definition.query.n:
        memory = Memory()
        if mix.definition.rotate and mix.user_key:
            with reading() as db:
                memory = read_memory(db, mix.user_key, mix.id, edition, time.time())
        mix.items, mix.fallback = draw.topped_up(mix.items, memory, anew=bool(asked)), draw.fallback
    return draw.unheard
