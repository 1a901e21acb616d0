from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from segue.core.grouping import Grouped
from segue.core.units import MEGABYTE
from segue.db.transactions import get_engine, reading
from segue.http.callers import Caller
from segue.http.fields import Id
from segue.http.guard import CurrentCaller, allow, make_router
from segue.recommend.lists.direct import list_route
from segue.recommend.lists.playlists import LIST, json_reply, list_reply
from segue.recommend.lists.privacy import BY_PLAYS
from segue.recommend.lists.schemas import ListRequest, NextOptions, PageOptions, SimilarOptions

if TYPE_CHECKING:
    from segue.recommend.lists.draws import Answer

router = make_router("Recommendations")

MAPPED_BYTES = 2000 * MEGABYTE


class _Ranker:
    """Imports the engine when it is first needed, and not with the server, which must start quickly."""

    def __init__(self) -> None:
        self._at_once: Callable[[str, PageOptions], Answer | None] | None = None
        self._in_group = Grouped(self._together, most=32)
        self._is_loaded = False

    def reply(
        self, request: Request, user: str | None, options: PageOptions, title: str, **how: Any
    ) -> Response:
        from segue.recommend.lists import service

        answer = service.recommend(
            user, options, caller=request.scope["caller"], cursor=options.cursor, **how
        )
        if self._at_once is None and get_engine().name == "sqlite":
            # The event loop keeps a connection of its own. Mapped pages spare it a system call for each.
            db = reading()
            db.exec_driver_sql(f"PRAGMA mmap_size={MAPPED_BYTES}")
            self._at_once = partial(service.recommend_at_once, db)
        self._is_loaded = True
        return list_reply(answer, options.format, title=title, request=request)

    async def quickly(self, user: str, options: PageOptions, caller: Caller) -> "Answer | None":
        """A plain first page, by a shorter way than `reply`, or None."""
        if not self._is_loaded or options.cursor or options.format != "json":
            return None
        # These read more than one listener's totals, or must first be made safe for a listener's key.
        if options.heard == "only" or options.strategy == "trending":
            return None
        if caller.user and (options.songs != "all" or options.strategy in BY_PLAYS):
            return None
        # A read of SQLite never waits, and takes less time than handing the request to a thread.
        return self._at_once(user, options) if self._at_once else await self._in_group((user, options))

    async def _together(self, asked: list[tuple[str, PageOptions]]) -> "list[Answer | Exception]":
        from segue.recommend.lists.service import recommend_together

        return await run_in_threadpool(recommend_together, asked)


_ranker = _Ranker()


@list_route(router, "/users/{user}/recommendations")
@allow("read", listeners=True)
async def recommend_to_listener(
    user: Id, options: Annotated[PageOptions, Query()], request: Request
) -> Response:
    """Songs for a listener. An unknown one gets popular and varied songs, and `fallback` says so."""
    if answer := await _ranker.quickly(user, options, request.scope["caller"]):
        return json_reply(answer)
    return await run_in_threadpool(_ranker.reply, request, user, options, f"For {user}")


@list_route(router, "/users/{user}/next")
@allow("read", listeners=True)
def next_songs(user: Id, options: Annotated[NextOptions, Query()], request: Request) -> Response:
    """What should follow the songs of the listener's latest sitting. With none, their recommendations."""
    return _ranker.reply(request, user, options, f"Next for {user}", sitting=True)


@router.post("/recommendations", **LIST)
@allow("read", listeners=True, max_body=4 * MEGABYTE)
def recommend_for_body(body: ListRequest, caller: CurrentCaller, request: Request) -> Response:
    """A list for any mix of a listener, a session, seeds, songs to avoid, target genres and candidates."""
    if body.user is not None:
        caller.must_be(body.user)
    return _ranker.reply(request, body.user, body, "Recommendations", candidates=body.candidates)


@list_route(router, "/songs/{song}/similar")
@allow("read", listeners=True)
def similar_songs(song: Id, options: Annotated[SimilarOptions, Query()], request: Request) -> Response:
    """The songs most like this one: by sound, by who listens to them, or by both."""
    if options.user is not None:
        request.scope["caller"].must_be(options.user)
    return _ranker.reply(request, options.user, options, f"Like {song}", like=(song, options.by))
