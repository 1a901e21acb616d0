"""Recording the plays of concurrent requests in one transaction, as a commit costs more than a play."""

import asyncio
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from segue.core.listen import Listen
from segue.db.transactions import Contended, write_for_listeners
from segue.library.listeners.listens import record_listens

MOST_IN_A_GROUP = 2000
# The next group starts after this long, whether or not the last has ended.
LONGEST_WAIT_S = 0.05

Request = tuple[Sequence[Listen], asyncio.Future[None]]

# Their own, so that plays which wait for a lock leave lists their threads and most connections.
_threads = ThreadPoolExecutor(8, thread_name_prefix="plays")
_waiting: deque[Request] = deque()
_writing: set[asyncio.Task[None]] = set()
_dealer: asyncio.Task[None] | None = None


async def record_with_others(batch: Sequence[Listen]) -> None:
    """Returns once these listens are committed. A lone request waits for nobody."""
    global _dealer
    committed = asyncio.get_running_loop().create_future()
    _waiting.append((batch, committed))
    if _dealer is None or _dealer.done():
        _dealer = asyncio.create_task(_deal_groups())
    await asyncio.shield(committed)


async def _deal_groups() -> None:
    while _waiting:
        group, size = [], 0
        while _waiting and size < MOST_IN_A_GROUP:
            group.append(_waiting.popleft())
            size += len(group[-1][0])
        task = asyncio.create_task(_write(group))
        _writing.add(task)
        task.add_done_callback(_writing.discard)
        await asyncio.wait([task], timeout=LONGEST_WAIT_S)


async def _write(group: Sequence[Request]) -> None:
    record = partial(record_listens, batch=[listen for batch, _ in group for listen in batch])
    try:
        commit = partial(write_for_listeners, record, patient=len(group) == 1)
        await asyncio.get_running_loop().run_in_executor(_threads, commit)
    except Exception as error:
        if isinstance(error, Contended) and len(group) > 1:
            # One of them has to wait, which must not hold up the others.
            await asyncio.gather(*(_write([request]) for request in group))
            return
        for _, committed in group:
            committed.set_exception(error)
    else:
        for _, committed in group:
            committed.set_result(None)
