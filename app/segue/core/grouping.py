"""Serving concurrent requests a group at a time, where a group costs little more than one."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Request = TypeVar("Request")
Reply = TypeVar("Reply")


class Grouped(Generic[Request, Reply]):
    """Requests that come while a group is being served form the next one. A lone request waits for nobody.

    `serve` gives each request's reply or its failure. The next group starts after `longest_wait_s`, whether
    or not the last has ended.
    """

    def __init__(
        self,
        serve: Callable[[list[Request]], Awaitable[Sequence[Reply | Exception]]],
        *,
        most: int,
        size: Callable[[Request], int] = lambda _: 1,
        longest_wait_s: float | None = None,
    ) -> None:
        self._serve, self._most, self._size, self._longest_wait_s = serve, most, size, longest_wait_s
        self._waiting: deque[tuple[Request, asyncio.Future[Reply]]] = deque()
        self._tasks: set[asyncio.Task[None]] = set()
        self._dealer: asyncio.Task[None] | None = None

    async def __call__(self, request: Request) -> Reply:
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting.append((request, reply))
        if self._dealer is None or self._dealer.done():
            self._dealer = asyncio.create_task(self._deal())
        return await asyncio.shield(reply)

    async def _deal(self) -> None:
        while self._waiting:
            group, size = [], 0
            while self._waiting and size < self._most:
                group.append(self._waiting.popleft())
                size += self._size(group[-1][0])
            task = asyncio.create_task(self._answer(group))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            await asyncio.wait([task], timeout=self._longest_wait_s)

    async def _answer(self, group: list[tuple[Request, asyncio.Future[Reply]]]) -> None:
        try:
            outcomes = await self._serve([request for request, _ in group])
        except Exception as error:
            outcomes = [error] * len(group)
        for (_, reply), outcome in zip(group, outcomes, strict=True):
            if isinstance(outcome, Exception):
                reply.set_exception(outcome)
            else:
                reply.set_result(outcome)
