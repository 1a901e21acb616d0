"""Keeping each listener's mixes."""

import time
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Text, cast, delete, select

from segue.core.errors import Conflict, Invalid, NotFound
from segue.db.tables import Record
from segue.db.transactions import reading, writing
from segue.db.upserts import upsert_row
from segue.http.callers import Caller
from segue.library.listeners.service import ensure_users, find_users
from segue.library.songs.service import no_such_song
from segue.recommend.mixes.periods import due_at, end_of_period
from segue.recommend.mixes.schemas import READY_MADE, Definition, taste_mix
from segue.recommend.mixes.tables import mix_draws, mixes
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


def read_rows(db: Connection, user_key: int | None) -> dict[str, Record]:
    rows = db.execute(select(mixes).where(mixes.c.user_key == user_key))
    return dict(sorted((row.id, row) for row in rows))


def list_mixes(db: Connection, user: str) -> dict[str, Mix]:
    """Everyone has the ready-made ones, even a listener who is not known yet."""
    user_key = find_users(db, [user]).get(user)
    rows = read_rows(db, user_key)
    found = {}
    for mix_id in dict.fromkeys([*READY_MADE, *rows]):
        row = rows.get(mix_id)
        if not (row and row.removed):
            definition = _as_it_came(mix_id, row) or Definition()
            if row and row.definition:
                # One that was saved before mixes could rotate does as its kind does.
                definition = Definition(**{"rotate": definition.rotate} | row.definition)
            found[mix_id] = Mix(user, user_key, mix_id, definition, row)
    return found


def get_mix(db: Connection, user: str, mix_id: str) -> Mix:
    if mix_id not in (found := list_mixes(db, user)):
        raise NotFound(f"This listener has no mix {mix_id!r}. Theirs are: {', '.join(found) or 'none'}.")
    return found[mix_id]


def save_mix(user: str, mix_id: str, given: Definition, caller: Caller) -> Mix:
    """What is left out is the default or, for a ready-made mix, as it came."""
    with reading() as db:
        ready_made = _as_it_came(mix_id, read_rows(db, find_users(db, [user]).get(user)).get(mix_id))

    base = ready_made or Definition(name=mix_id)
    query = base.query.model_copy(update=given.query.model_dump(exclude_unset=True))
    changes = given.model_dump(exclude_unset=True) | {"query": query, "name": given.name or base.name}
    definition = base.model_copy(update=changes)
    _check(definition, caller)
    as_it_came = ready_made and definition.model_dump() == base.model_dump()
    stored = None if as_it_came else definition.model_dump(mode="json")
    with writing() as db:
        user_key = ensure_users(db, [user])[user]
        own = {row.id for row in read_rows(db, user_key).values() if not _as_it_came(row.id, row)}
        if not ready_made and len(own | {mix_id}) > MOST_MIXES:
            raise Conflict(f"A listener can have {MOST_MIXES} mixes of their own. Delete one first.")
        fresh = {"definition": stored, "removed": False, "songs": None, "refreshed_at": None}
        upsert_row(db, mixes, {"user_key": user_key, "id": mix_id, **fresh}, update=fresh)
        update_playlists(db, user_key)
        return get_mix(db, user, mix_id)


def unsaved_mix(user: str, definition: Definition, caller: Caller) -> Mix:
    """With the id of no other, as no id is empty."""
    _check(definition, caller)
    with reading() as db:
        return Mix(user, find_users(db, [user]).get(user), "", definition, None)


def delete_mix(db: Connection, user: str, mix_id: str) -> None:
    row = get_mix(db, user, mix_id).row
    user_key = ensure_users(db, [user])[user]
    drop_mix(db, user_key, mix_id)
    if _as_it_came(mix_id, row):
        # Or it would be made again.
        gone = {"removed": True, "taste": row and row.taste}
        upsert_row(db, mixes, {"user_key": user_key, "id": mix_id, **gone})
    update_playlists(db, user_key)


def drop_mix(db: Connection, user_key: int, mix_id: str) -> None:
    db.execute(delete(mixes).filter_by(user_key=user_key, id=mix_id))
    db.execute(delete(mix_draws).filter_by(user_key=user_key, mix=mix_id))


def drop_mixes_with(db: Connection, user: str) -> None:
    """Other listeners' mixes for two name this one and hold their favourites, so they go with an erasure."""
    for_two = cast(mixes.c.definition, Text).contains('"with_user":"', autoescape=True)
    for row in db.execute(select(mixes).where(for_two)).all():
        if row.definition.get("with_user") == user:
            drop_mix(db, row.user_key, row.id)
            update_playlists(db, row.user_key)


def _as_it_came(mix_id: str, row: Record | None) -> Definition | None:
    """None for a mix of the listener's own."""
    if row and row.taste:
        return taste_mix(row.taste["name"], row.taste["description"])
    return READY_MADE.get(mix_id)


def _check(definition: Definition, caller: Caller) -> None:
    """A slip in a saved query would go unseen for as long as the mix lives."""
    from segue.recommend.lists.service import recommend

    if other := definition.with_user:
        caller.must_be(other)
        with reading() as db:
            if not find_users(db, [other]):
                raise Invalid(f"with_user: There is no listener {other!r}.")
    if unknown := recommend(None, definition.query, caller=caller)["unknown_songs"]:
        is_song = unknown[0] in (*definition.query.seeds, *definition.query.avoid)
        raise Invalid(no_such_song(unknown[0]) if is_song else f"There is no artist or album {unknown[0]!r}.")
