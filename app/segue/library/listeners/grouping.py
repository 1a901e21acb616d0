"""Recording the plays of concurrent requests in one transaction, as a commit costs more than a play."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence

from fastapi.concurrency import run_in_threadpool

from segue.core.listen import Listen
from segue.db.transactions import writing
from segue.library.listeners.listens import record_listens

MOST_IN_A_GROUP = 2000

_waiting: deque[tuple[Sequence[Listen], asyncio.Future[None]]] = deque()
_writer: asyncio.Task[None] | None = None


async def record_with_others(batch: Sequence[Listen]) -> None:
    """Returns once these listens are committed. A lone request waits for nobody."""
    global _writer
    committed = asyncio.get_running_loop().create_future()
    _waiting.append((batch, committed))
    if _writer is None or _writer.done():
        _writer = asyncio.create_task(_write_groups())
    await asyncio.shield(committed)


async def _write_groups() -> None:
    while _waiting:
        listens: list[Listen] = []
        futures = []
        while _waiting and len(listens) < MOST_IN_A_GROUP:
            batch, committed = _waiting.popleft()
            listens += batch
            futures.append(committed)
        try:
            await run_in_threadpool(_commit, listens)
        except Exception as error:
            for committed in futures:
                committed.set_exception(error)
        else:
            for committed in futures:
                committed.set_result(None)


def _commit(listens: Sequence[Listen]) -> None:
    with writing() as db:
        # A play with no time was played now. A microsecond between plays keeps their order, and keeps each
        # from passing for a repeat. Writing one takes longer, so no later play can get the same time.
        now = time.time()
        for place, listen in enumerate(listens):
            if listen.at is None:
                listen.at = now + place * 1e-6
        record_listens(db, listens)
