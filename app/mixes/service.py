"""Keeping each listener's mixes, and deciding when one is drawn anew.

A mix is drawn when it is next wanted, by a request or for a playlist, so one that nobody plays costs nothing.
"""

import logging
import time
import zlib
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, delete, func, select

from app.db.connections import reading, writing
from app.db.dialect import upsert_row
from app.db.tables import Record, plays
from app.errors import Conflict, Invalid, NotFound
from app.jobs.service import any_open
from app.jobs.tables import jobs
from app.listeners.service import ensure_users, find_users
from app.mixes.schemas import READY_MADE, Definition
from app.mixes.tables import mixes
from app.subsonic.service import songs_on_server, update_playlists

log = logging.getLogger(__name__)

MOST_MIXES = 50
HOUR_S = 3600
# Periods count from a Monday at 04:00, so a daily mix is new each morning and never changes mid-evening.
FIRST_MONDAY_S = (4 * 24 + 4) * HOUR_S
WHILE_ANALYSING_S = 300
# A history that has doubled, and by this many songs, is an import rather than a day's listening.
HISTORY_LEAP = 20


@dataclass
class Mix:
    user: str
    user_key: int | None
    id: str
    definition: Definition
    row: Record | None
    items: list[dict[str, Any]] = field(default_factory=list)
    fallback: str | None = None
    analysing: bool = False

    @property
    def song_ids(self) -> list[str]:
        return [item["id"] for item in self.items]

    @property
    def refreshed_at(self) -> float | None:
        return self.row.refreshed_at if self.row else None

    @property
    def next_refresh_at(self) -> float | None:
        return self.refreshed_at and end_of_period(self.refreshed_at, self.definition.refresh_hours)

    @property
    def check_at(self) -> float:
        """When a playlist of it should next be looked at."""
        ends_at = end_of_period(self.refreshed_at or time.time(), self.definition.refresh_hours)
        return min(ends_at, time.time() + WHILE_ANALYSING_S) if self.analysing else ends_at


def end_of_period(moment: float, hours: float) -> float:
    period_s, first = hours * HOUR_S, FIRST_MONDAY_S - time.localtime(moment).tm_gmtoff
    return first + ((moment - first) // period_s + 1) * period_s


def list_mixes(db: Connection, user: str) -> dict[str, Mix]:
    """Everyone has the ready-made ones, even a listener who is not known yet."""
    user_key = find_users(db, [user]).get(user)
    rows = {row.id: row for row in db.execute(select(mixes).where(mixes.c.user_key == user_key))}
    found = {}
    for mix_id in dict.fromkeys([*READY_MADE, *sorted(rows)]):
        row = rows.get(mix_id)
        if not (row and row.removed):
            definition = Definition(**row.definition) if row and row.definition else READY_MADE[mix_id]
            found[mix_id] = Mix(user, user_key, mix_id, definition, row)
    return found


def get_mix(db: Connection, user: str, mix_id: str) -> Mix:
    if mix_id not in (found := list_mixes(db, user)):
        raise NotFound(f"This listener has no mix {mix_id!r}. Theirs are: {', '.join(found) or 'none'}.")
    return found[mix_id]


def save_mix(user: str, mix_id: str, given: Definition) -> Mix:
    """What is left out is the default or, for a ready-made mix, as it came."""
    base = READY_MADE.get(mix_id, Definition(name=mix_id))
    query = base.query.model_copy(update=given.query.model_dump(exclude_unset=True))
    changes = given.model_dump(exclude_unset=True) | {"query": query, "name": given.name or base.name}
    definition = base.model_copy(update=changes)
    _check(definition)
    as_it_came = mix_id in READY_MADE and definition.model_dump() == base.model_dump()
    stored = None if as_it_came else definition.model_dump(mode="json")
    with writing() as db:
        if len(list_mixes(db, user).keys() | {mix_id}) > MOST_MIXES:
            raise Conflict(f"A listener can have {MOST_MIXES} mixes. Delete one first.")
        user_key = ensure_users(db, [user])[user]
        fresh = {"definition": stored, "removed": False, "songs": None, "refreshed_at": None}
        upsert_row(db, mixes, {"user_key": user_key, "id": mix_id, **fresh}, update=fresh)
        update_playlists(db, user_key)
        return get_mix(db, user, mix_id)


def delete_mix(db: Connection, user: str, mix_id: str) -> None:
    get_mix(db, user, mix_id)
    user_key = ensure_users(db, [user])[user]
    db.execute(delete(mixes).where(mixes.c.user_key == user_key, mixes.c.id == mix_id))
    if mix_id in READY_MADE:
        upsert_row(db, mixes, {"user_key": user_key, "id": mix_id, "removed": True})
    update_playlists(db, user_key)


def fill(mix: Mix, *, refresh: bool = False, publish: bool = True) -> Mix:
    """Give the mix its songs: this period's, less any that may no longer be played, topped up.

    With `publish`, a change is passed on to the mix's playlist."""
    from app.mixes.drawing import Draw

    with reading() as db:
        history = db.scalar(select(func.count()).where(plays.c.user_key == mix.user_key)) or 0
        mix.analysing = any_open(db, jobs.c.queue == "gpu")
        on_server = None
        if mix.user_key and mix.definition.playlist:
            on_server = db.scalars(songs_on_server(mix.user_key)).all() or None
    row, now = mix.row, time.time()
    is_due = refresh or now >= (mix.next_refresh_at or 0)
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


def _check(definition: Definition) -> None:
    """A slip in a saved query would go unseen for as long as the mix lives."""
    from app.recommendations.service import recommend

    if unknown := recommend(None, definition.query)["unknown_songs"]:
        raise Invalid(f"There is no song {unknown[0]!r}. Ids are compared exactly; GET /songs?q= searches.")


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
