"""Keeping a server ready for its next list, so that no request has much to load."""

import gc
import logging
import threading
import time

from sqlalchemy import select

from segue.db.tables import state
from segue.db.transactions import reading

log = logging.getLogger(__name__)

# While songs are changing it looks more often, so that each step holds lists up only briefly.
IDLE_PAUSE_S, BUSY_PAUSE_S = 0.25, 0.1


def keep_warm() -> None:
    """In the background: import the engine, load or compile its kernels, and then take in each new snapshot
    and each change to songs as it comes."""
    threading.Thread(target=_follow, name="keep-warm", daemon=True).start()


def _follow() -> None:
    from segue.recommend.lists.service import prepare

    query, taken_in, failing = select(state.c.snapshot, state.c.songs_revision), None, False
    while True:
        pause_s: float = IDLE_PAUSE_S
        try:
            with reading() as db:
                latest = db.execute(query).one()
            if latest != taken_in:
                prepare()
                if taken_in is None:
                    # The compiler leaves many lasting objects, on which the collector would stall requests.
                    gc.collect()
                    gc.freeze()
                taken_in, pause_s = latest, BUSY_PAUSE_S
            failing = False
        except Exception as error:
            if not failing:
                log.warning("Could not get ready for lists (%s); trying again.", type(error).__name__)
            failing = True
        time.sleep(pause_s)
