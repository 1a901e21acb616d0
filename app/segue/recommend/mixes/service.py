"""Keeping each listener's mixes."""

import time
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, delete, select

from segue.core.errors import Conflict, Invalid, NotFound
from segue.db.dialect import upsert_row
from segue.db.tables import Record
from segue.db.transactions import writing
from segue.library.listeners.service import ensure_users, find_users
from segue.library.songs.service import no_such_song
from segue.recommend.mixes.periods import due_at, end_of_period
from segue.recommend.mixes.schemas import READY_MADE, Definition
from segue.recommend.mixes.tables import mixes
from segue.recommend.mixes.targets import update_playlists

MOST_MIXES = 50
WHILE_ANALYSING_S = 300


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
        return self.refreshed_at and due_at(self.refreshed_at, self.definition.refresh_hours, time.time())

    @property
    def check_at(self) -> float:
        """When a playlist of it should next be looked at."""
        ends_at = end_of_period(self.refreshed_at or time.time(), self.definition.refresh_hours)
        return min(ends_at, time.time() + WHILE_ANALYSING_S) if self.analysing else ends_at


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


def _check(definition: Definition) -> None:
    """A slip in a saved query would go unseen for as long as the mix lives."""
    from segue.recommend.lists.service import recommend

    if unknown := recommend(None, definition.query)["unknown_songs"]:
        raise Invalid(no_such_song(unknown[0]))
