"""Recording the plays of concurrent requests in one transaction, as a commit costs more than a play."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from segue.core.grouping import Grouped
from segue.core.listen import Listen
from segue.db.transactions import Contended, write_for_listeners
from segue.library.listeners.listens import record_listens

# Their own, so that plays which wait for a lock leave lists their threads and most connections.
_threads = ThreadPoolExecutor(8, thread_name_prefix="plays")


async def record_with_others(batch: Sequence[Listen]) -> None:
    """Returns once these listens are committed."""
    if not await _record_in_group(batch):
        await _commit(batch, patient=True)


async def _record_group(batches: list[Sequence[Listen]]) -> list[bool]:
    """False where one of them has to wait. Each is then written alone, so that the others need not."""
    try:
        await _commit([listen for batch in batches for listen in batch], patient=False)
    except Contended:
        return [False] * len(batches)
    return [True] * len(batches)


async def _commit(listens: Sequence[Listen], *, patient: bool) -> None:
    write = partial(write_for_listeners, partial(record_listens, batch=listens), patient=patient)
    await asyncio.get_running_loop().run_in_executor(_threads, write)


_record_in_group = Grouped(_record_group, most=2000, size=len, longest_wait_s=0.05)
