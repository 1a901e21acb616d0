"""Recording the lists that were shown. A commit costs many times what a list does, so each server writes
them in groups, a moment after it has answered."""

import logging
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import NamedTuple

from more_itertools import sliced
from sqlalchemy import Connection, Select, bindparam, delete, exists, select

from segue.core.errors import Unavailable
from segue.core.outages import OUTAGE_ERRORS
from segue.core.units import DAY_S, HOUR_S
from segue.db.dialect import POLL_MS, among
from segue.db.driver import Prepared
from segue.db.tables import users
from segue.db.transactions import reading, writing
from segue.db.upserts import upsert
from segue.jobs.kinds import Schedule
from segue.library.listeners.service import ensure_users
from segue.recommend.placements.tables import NOBODY, placements, shown_lists

log = logging.getLogger(__name__)

KEPT_DAYS = 90
FLUSH_EVERY_S = 0.2
LISTS_PER_COMMIT = 2000
# While the database takes no writes. Later lists are still served, but not recorded.
MOST_WAITING = 100_000
# Showings count towards a song's giving way if they are this recent, in lists and in time.
RECENT_LISTS, RECENT_S = 30, 7 * DAY_S


class Shown(NamedTuple):
    user: str | None
    user_key: int | None
    id: str
    placement: str
    variant: str
    at: float
    song_keys: str


# Lists stay in both until they are committed.
_waiting: list[Shown] = []
_waiting_by_user: dict[str | None, list[Shown]] = {}
_lock, _flushing, _arrived = threading.Lock(), threading.Lock(), threading.Event()
_held: ContextVar[list[Shown] | None] = ContextVar("held", default=None)


def first_id_at(moment: float) -> str:
    """The ids of lists shown from this moment on sort after it."""
    return f"{int(moment * 1e6):015x}"


def record(user: str | None, user_key: int | None, placement: str, variant: str, song_keys: list[int]) -> str:
    """Returns the list's id."""
    now = time.time()
    list_id = f"{first_id_at(now)}{random.getrandbits(36):09x}"
    shown = Shown(user, user_key, list_id, placement, variant, now, " ".join(map(str, song_keys)))
    if (held := _held.get()) is None:
        _queue(shown)
    else:
        held.append(shown)
    return list_id


@contextmanager
def all_or_none() -> Iterator[None]:
    """Lists that are drawn in the block were shown only if all of it succeeds."""
    token = _held.set(held := list[Shown]())
    try:
        yield
    finally:
        _held.reset(token)
    for shown in held:
        _queue(shown)


def _queue(shown: Shown) -> None:
    with _lock:
        if len(_waiting) < MOST_WAITING:
            _waiting.append(shown)
            _waiting_by_user.setdefault(shown.user, []).append(shown)
        if not _arrived.is_set():
            _start_flusher()
            _arrived.set()


def recent_lists(db: Connection, user: str, user_key: int | None, placement: str) -> list[str]:
    """The `song_keys` of the listener's latest lists there."""
    waiting = _waiting_by_user.get(user, [])[-RECENT_LISTS:]
    found = {shown.id: shown.song_keys for shown in waiting if shown.placement == placement}
    if user_key:
        found.update(
            _recent(db, user=user_key, placement=placement, since=first_id_at(time.time() - RECENT_S))
        )
    return list(found.values())[:RECENT_LISTS]


@Prepared
def _recent(_db: Connection) -> Select[str, str]:
    theirs = select(shown_lists.c.id, shown_lists.c.song_keys).where(
        shown_lists.c.user_key == bindparam("user"),
        shown_lists.c.id > bindparam("since"),
        shown_lists.c.placement == bindparam("placement"),
    )
    return theirs.order_by(shown_lists.c.id.desc()).limit(RECENT_LISTS)


def flush() -> None:
    """Write what this server has recorded so far."""
    with _flushing:
        for group in sliced(_waiting[:], LISTS_PER_COMMIT):
            with writing() as db:
                _store(db, group)
            with _lock:
                del _waiting[: len(group)]
                for shown in group:
                    del (theirs := _waiting_by_user[shown.user])[0]
                    if not theirs:
                        del _waiting_by_user[shown.user]


def wait_for_records() -> None:
    """Give every server the time to write the lists that it has shown until now."""
    with reading() as db:
        if not db.scalar(select(exists(placements))):
            return
    time.sleep(2 * FLUSH_EVERY_S)
    _flush_unless_away()


def _store(db: Connection, group: list[Shown]) -> None:
    """A first list makes its listener, so that they can be erased. One who was erased since is left out."""
    known = {shown.user_key for shown in group if shown.user_key}
    remaining = {NOBODY, *db.scalars(select(users.c.key).where(among(db, users.c.key, known)))}
    new = [shown.user for shown in group if shown.user and not shown.user_key]
    made = ensure_users(db, new) if new else {}
    keys = (shown.user_key or (made[shown.user] if shown.user else NOBODY) for shown in group)
    remaining.update(made.values())
    if rows := [(key, *shown[2:]) for key, shown in zip(keys, group, strict=True) if key in remaining]:
        upsert(db, shown_lists, dict(zip(Shown._fields[1:], zip(*rows, strict=True), strict=True)))


def _flush_unless_away() -> None:
    try:
        flush()
    except (Unavailable, *OUTAGE_ERRORS):
        _arrived.set()


@cache
def _start_flusher() -> None:
    def keep_flushing() -> None:
        while _arrived.wait():
            time.sleep(FLUSH_EVERY_S)
            _arrived.clear()
            try:
                _flush_unless_away()
            except Exception:
                log.exception("The lists that were shown could not be recorded")

    threading.Thread(target=keep_flushing, name="record-lists", daemon=True).start()


def _forget_old_lists(_memory: None) -> None:
    old = select(shown_lists.c.id).where(shown_lists.c.id < first_id_at(time.time() - KEPT_DAYS * DAY_S))
    while True:
        with reading() as db:
            if not (ids := db.scalars(old.order_by(shown_lists.c.id).limit(LISTS_PER_COMMIT)).all()):
                return
        with writing() as db:
            db.execute(delete(shown_lists).where(shown_lists.c.id <= ids[-1]))
        # SQLite's other writers poll for the lock.
        time.sleep(2 * POLL_MS / 1000)


FORGET_OLD_LISTS = Schedule("forget-old-lists", HOUR_S, _forget_old_lists)
