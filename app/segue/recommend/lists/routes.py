from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from segue.core.units import MEGABYTE
from segue.db.transactions import get_engine, reading
from segue.http.callers import Caller
from segue.http.fields import Id
from segue.http.guard import CurrentCaller, allow, make_router
from segue.recommend.lists.direct import DirectRoute
from segue.recommend.lists.playlists import PLAYLIST_RESPONSES, json_reply, list_reply
from segue.recommend.lists.privacy import BY_PLAYS
from segue.recommend.lists.schemas import ListRequest, NextOptions, PageOptions, SimilarOptions, SongList

if TYPE_CHECKING:
    from segue.recommend.lists.service import Answer

router = make_router("Recommendations")

MAPPED_BYTES = 2000 * MEGABYTE
LIST: dict[str, Any] = {"response_model": SongList, "responses": PLAYLIST_RESPONSES}


class _Ranker:
    """Imports the engine when it is first needed, and not with the server, which must start quickly."""

    def __init__(self) -> None:
        self._at_once: Callable[[str, PageOptions], Answer | None] | None = None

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
        return list_reply(answer, options.format, title=title, request=request)

    def at_once(self, user: str, options: PageOptions, caller: Caller) -> "Answer | None":
        """A read of SQLite never waits, and takes less time than handing the request to a thread."""
        if self._at_once is None or options.cursor or options.format != "json":
            return None
        # These read more than one listener's totals, or must first be made safe for a listener's key.
        if options.heard == "only" or options.strategy == "trending":
            return None
        if caller.user and (options.songs != "all" or options.strategy in BY_PLAYS):
            return None
        return self._at_once(user, options)


_ranker = _Ranker()


@allow("read", listeners=True)
async def recommend_to_listener(
    user: Id, options: Annotated[PageOptions, Query()], request: Request
) -> Response:
    """Songs for a listener. An unknown one gets popular and varied songs, and `fallback` says so."""
    if answer := _ranker.at_once(user, options, request.scope["caller"]):
        return json_reply(answer)
    return await run_in_threadpool(_ranker.reply, request, user, options, f"For {user}")


router.add_api_route(
    "/users/{user}/recommendations", recommend_to_listener, route_class_override=DirectRoute, **LIST
)


@router.get("/users/{user}/next", **LIST)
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


@router.get("/songs/{song}/similar", **LIST)
@allow("read", listeners=True)
def similar_songs(
    song: Id, options: Annotated[SimilarOptions, Query()], caller: CurrentCaller, request: Request
) -> Response:
    """The songs most like this one: by sound, by who listens to them, or by both."""
    if options.user is not None:
        caller.must_be(options.user)
    return _ranker.reply(request, options.user, options, f"Like {song}", like=(song, options.by))
