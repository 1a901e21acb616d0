"""Making a visitor's history part of an account's."""

from typing import Any

from sqlalchemy import Connection, Table, case, delete, exists, intersect, select, update

from segue.admin.listeners.erasing import PERSONAL_TABLES, jobs_of, remove_rows
from segue.core.errors import Conflict, Invalid
from segue.db.tables import Record, counts, listens, matches, plays, users
from segue.db.upserts import upsert
from segue.http.tables import keys
from segue.jobs.service import OPEN
from segue.jobs.tables import jobs
from segue.library.listeners.matches import match_again
from segue.library.listeners.service import ensure_users, touch_users
from segue.library.listeners.totals import later, recount
from segue.recommend.mixes.targets import update_playlists
from segue.recommend.profiles.tables import profiles
from segue.recommend.rules.routes import MOST_RULES
from segue.sources.connections.tables import connections

# A visitor's key must not come to open the account. Profiles are fitted again.
NOT_MOVED = (keys, jobs, profiles)


def merge_user(db: Connection, visitor: Record, into: str) -> None:
    """Where both have a rating, a mix or anything else of one name, the account's stands."""
    if visitor.id == into:
        raise Invalid("into: A listener cannot be merged into themselves.")
    if upload := next((job for job in jobs_of(db, visitor) if job.file and job.state in OPEN), None):
        raise Conflict(f"Job {upload.id} is importing this listener's history. Merge them once it has ended.")
    account = ensure_users(db, [into])[into]
    kinds = (
        select(connections.c.kind).where(connections.c.user_key == key) for key in (visitor.key, account)
    )
    if kind := db.scalar(intersect(*kinds)):
        raise Conflict(f"Both listeners have a {kind} connection. Remove one, and merge them then.")
    heard = select(listens.c.song_key).where(
        listens.c.user_key == visitor.key, listens.c.song_key.is_not(None)
    )
    pairs = {(account, song) for song in db.scalars(heard.distinct())}
    _add_up(db, plays, visitor.key, account, _summed_plays)
    _add_up(db, counts, visitor.key, account, _summed_counts)
    for table in PERSONAL_TABLES:
        if table not in (plays, counts, *NOT_MOVED):
            _move(db, table, visitor.key, account)
    add_rules(db, account, visitor.rules or [])
    remove_rows(db, visitor)
    recount(db, pairs)
    if db.scalar(select(exists().where(matches.c.user_key == account))):
        match_again(db, listens.c.user_key == account)
    touch_users(db, [account])
    update_playlists(db, account)


def add_rules(db: Connection, user_key: int, rules: list[Any]) -> None:
    own = db.scalar(select(users.c.rules).where(users.c.key == user_key)) or []
    if new := [rule for rule in rules if rule not in own]:
        if len(own + new) > MOST_RULES:
            raise Conflict(f"Together these are more than the {MOST_RULES} rules that a listener can have.")
        db.execute(update(users).where(users.c.key == user_key).values(rules=own + new))


def rating_unless_rated(incoming: Any) -> dict[str, Any]:
    """For an upsert into `plays`."""
    rated = plays.c.rating > 0
    return {name: case((rated, plays.c[name]), else_=incoming[name]) for name in ("rating", "rating_synced")}


def _summed_plays(incoming: Any) -> dict[str, Any]:
    most = {name: later(incoming[name], plays.c[name]) for name in ("synced", "last_played")}
    return {"imported": plays.c.imported + incoming.imported, **most, **rating_unless_rated(incoming)}


def _summed_counts(incoming: Any) -> dict[str, Any]:
    return {"plays": counts.c.plays + incoming.plays}


def _add_up(db: Connection, table: Table, visitor: int, account: int, summed: Any) -> None:
    stored = [column for column in table.c if column.computed is None]
    if rows := db.execute(select(*stored).where(table.c.user_key == visitor)).all():
        columns = {
            column.name: values for column, values in zip(stored, zip(*rows, strict=True), strict=True)
        }
        upsert(db, table, columns | {"user_key": [account] * len(rows)}, update=summed)


def _move(db: Connection, table: Table, visitor: int, account: int) -> None:
    """All the visitor's rows but those that would repeat one of the account's."""
    own, unique = table.alias(), [index.columns.keys() for index in table.indexes if index.unique]
    for names in (table.primary_key.columns.keys(), *unique):
        if "user_key" in names:
            same = (own.c[name] == table.c[name] for name in names if name != "user_key")
            db.execute(
                delete(table).where(
                    table.c.user_key == visitor, exists().where(own.c.user_key == account, *same)
                )
            )
    db.execute(update(table).where(table.c.user_key == visitor).values(user_key=account))
