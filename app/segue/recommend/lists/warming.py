"""Getting a server ready for its first list, without holding up its start."""

import gc
import logging
import threading

log = logging.getLogger(__name__)


def warm_up() -> None:
    """In the background: import the engine, load or compile its kernels, and map the snapshot."""
    threading.Thread(target=_warm_up, name="warm-up", daemon=True).start()


def _warm_up() -> None:
    try:
        from segue.recommend.lists.service import prepare

        prepare()
        # The compiler leaves many objects that live for good, and the collector would stall requests on them.
        gc.collect()
        gc.freeze()
    except Exception as error:
        log.warning("Could not get ready for lists (%s). The first one will try again.", type(error).__name__)
