"""The edition that this process serves from."""

import logging
import threading
import time
from contextlib import suppress

from sqlalchemy import Connection, select

from app.db.tables import state
from app.engine.rehearsal import rehearse
from app.errors import Unavailable
from app.outages import OUTAGE_ERRORS
from app.rebuilds.jobs import rebuild_unless_under_way
from app.recommendations import store
from app.recommendations.edition import Edition
from app.recommendations.histories import Reading

log = logging.getLogger(__name__)

RETRY_S = 10


class Current:
    """Hold `lock` from `level_with` until the list is made: catching up patches arrays in place."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._edition: Edition | None = None
        self._name: str | None = None
        self._failed: tuple[str | None, float] = None, 0.0

    def if_level(self, reading: Reading) -> Edition | None:
        """The edition, if nothing has to be loaded before it can answer."""
        edition = self._edition
        level = edition and self._name == reading.snapshot and edition.revision == reading.songs_revision
        return edition if level else None

    def level_with(self, db: Connection, reading: Reading) -> Edition:
        if edition := self.if_level(reading):
            return edition
        rehearse()
        # Read again: a request that waited for the lock must not take this process back in time.
        name, revision = db.execute(select(state.c.snapshot, state.c.songs_revision)).one()
        edition = self._edition
        if edition and not edition.is_of(db, revision):
            edition = self._edition = None
        if edition is None or name != self._name:
            edition = self._edition = self._switch(db, name)
        if edition.revision < revision:
            edition.catch_up(db, revision)
        return edition

    def _switch(self, db: Connection, name: str | None) -> Edition:
        """An older snapshot, or none, still gives right answers, so one that cannot be read stops nothing."""
        failed, failed_at = self._failed
        if self._edition and name and name == failed and time.monotonic() < failed_at + RETRY_S:
            return self._edition
        try:
            edition = store.open_edition(name) if name else Edition.blank(db)
            self._name, self._failed = name, (None, 0)
        except Exception as error:
            if name is None:
                raise
            if (newer := db.scalar(select(state.c.snapshot))) != name:
                return self._switch(db, newer)
            log.exception("The snapshot %s cannot be read. If this goes on, check the storage.", name)
            self._failed = name, time.monotonic()
            # It was lost, or is of another version. Only once, or a misplaced storage would rebuild for ever.
            if failed is None and not isinstance(error, Unavailable):
                with suppress(Unavailable, *OUTAGE_ERRORS):
                    rebuild_unless_under_way()
            edition = self._edition or Edition.blank(db)
        return edition


current = Current()
