"""The index that this process serves from."""

import logging
import threading
import time
from contextlib import suppress

from sqlalchemy import Connection, bindparam, select

from segue.core.errors import Unavailable
from segue.core.outages import OUTAGE_ERRORS
from segue.db.tables import songs, state
from segue.engine.compiling import compile_kernels
from segue.recommend.lists import hooks, store
from segue.recommend.lists.listener_plays import Reading
from segue.recommend.lists.serving_index import ServingIndex

log = logging.getLogger(__name__)

RETRY_S = 10
_MANY_CHANGED = select(songs.c.key).where(songs.c.revision > bindparam("since")).offset(50).limit(1)


class Current:
    """Hold `lock` from `level_with` until the list is made: catching up patches arrays in place."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._index: ServingIndex | None = None
        self._name: str | None = None
        self._failed: tuple[str | None, float] = None, 0.0
        self._rebuild_asked = False

    def if_level(self, reading: Reading) -> ServingIndex | None:
        """The index, if nothing has to be loaded before it can answer."""
        index = self._index
        level = index and self._name == reading.snapshot and index.revision == reading.songs_revision
        return index if level else None

    def is_near(self, db: Connection, reading: Reading) -> bool:
        """Whether getting level should take no longer than a few lists do."""
        if (
            not (index := self._index)
            or self._name != reading.snapshot
            or index.revision > reading.songs_revision
        ):
            return False
        return (
            index.revision == reading.songs_revision
            or db.scalar(_MANY_CHANGED, {"since": index.revision}) is None
        )

    def level_with(self, db: Connection, reading: Reading) -> ServingIndex:
        if index := self.if_level(reading):
            return index
        compile_kernels()
        # Read again: a request that waited for the lock must not take this process back in time.
        name, revision = db.execute(select(state.c.snapshot, state.c.songs_revision)).one()
        index = self._index
        if index and not index.is_of(db, revision):
            index = self._index = None
        if index is None or name != self._name:
            index = self._index = self._switch(db, name)
        if index.revision < revision:
            index.catch_up(db, revision)
        return index

    def _switch(self, db: Connection, name: str | None) -> ServingIndex:
        """An older snapshot, or none, still gives right answers, so one that cannot be read stops nothing."""
        failed, failed_at = self._failed
        if self._index and name and name == failed and time.monotonic() < failed_at + RETRY_S:
            return self._index
        try:
            index = store.open_index(name) if name else ServingIndex.blank(db)
            self._name, self._failed, self._rebuild_asked = name, (None, 0), False
        except Exception as error:
            if name is None:
                raise
            if (newer := db.scalar(select(state.c.snapshot))) != name:
                return self._switch(db, newer)
            advice = "That is expected after an upgrade. If it outlasts a rebuild, check the storage."
            log.warning("The snapshot %s cannot be read (%r). %s", name, error, advice)
            self._failed = name, time.monotonic()
            # It was lost, or is of another version. Only once, or a misplaced storage would rebuild for ever.
            if not self._rebuild_asked and not isinstance(error, Unavailable):
                with suppress(Unavailable, *OUTAGE_ERRORS):
                    hooks.on_lost_snapshot()
                    self._rebuild_asked = True
            index = self._index or ServingIndex.blank(db)
        return index


current = Current()
