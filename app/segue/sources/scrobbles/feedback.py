"""ListenBrainz's routes for loved recordings and for playlists, which Jellyfin's scrobbler calls too.

They are passed on to the listener's relay. Without one, Segue answers from the listener's ratings.
"""

from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import Query
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from sqlalchemy import select, update

from segue.core.errors import Invalid, NotFound, Unauthorized, Unavailable
from segue.core.values import UUID
from segue.db.counting import count as count_rows
from segue.db.tables import Record, plays, songs
from segue.db.transactions import reading, writing
from segue.db.upserts import upsert_row
from segue.formats.histories.fields import optional_mbid
from segue.http.fields import Id, Text
from segue.http.guard import CurrentCaller, allow, make_router
from segue.library.listeners.service import get_user, touch_users
from segue.sources.connections.http import Away, in_own_thread, quoted
from segue.sources.connections.service import credential_of, find_connection
from segue.sources.scrobbles.jobs import LISTENBRAINZ
from segue.sources.scrobbles.relay import call
from segue.sources.scrobbles.routes import NEEDS_LISTENER_KEY, Submitted

router = make_router("Scrobbles")

RATINGS = {1: 5, 0: 0, -1: 1}
MOST_READ = 1000

Amount = Annotated[int, Query(ge=0, le=10**9)]


class Feedback(BaseModel):
    recording_mbid: Text | None = None
    recording_msid: Text | None = None
    score: Literal[1, 0, -1]


@router.post("/1/feedback/recording-feedback")
@allow("write", listeners=True, any_parameters=True)
async def give_feedback(feedback: Feedback, caller: CurrentCaller) -> Submitted:
    """Love (1), hate (-1) or neither (0). It rates the songs with that MusicBrainz id, as a server would."""
    if caller.user is None:
        raise Unauthorized(NEEDS_LISTENER_KEY)
    await run_in_threadpool(_rate, caller.user, feedback)
    if relay := await run_in_threadpool(_relay_of, caller.user):
        body = feedback.model_dump(exclude_none=True)
        await _pass_on(relay, "/1/feedback/recording-feedback", method="POST", json=body)
    return Submitted()


@router.get("/1/feedback/user/{user}/get-feedback")
@allow("read", listeners=True, any_parameters=True)
async def read_feedback(
    user: Id, score: Annotated[int | None, Query(ge=-1, le=1)] = None, count: Amount = 25, offset: Amount = 0
) -> dict[str, Any]:
    """The recordings that the listener loves or hates."""
    if relay := await run_in_threadpool(_relay_of, user):
        page = {"count": count, "offset": offset} | ({"score": score} if score else {})
        return await _pass_on(relay, f"/1/feedback/user/{_name_at(relay)}/get-feedback", params=page)
    return await run_in_threadpool(_own_feedback, user, score, min(count, MOST_READ), offset)


@router.get("/1/user/{user}/playlists/createdfor")
@allow("read", listeners=True, any_parameters=True)
async def list_playlists_there(user: Id, count: Amount = 25, offset: Amount = 0) -> dict[str, Any]:
    """The playlists that ListenBrainz made for the listener."""
    if relay := await run_in_threadpool(_relay_of, user):
        page = {"count": count, "offset": offset}
        return await _pass_on(relay, f"/1/user/{_name_at(relay)}/playlists/createdfor", params=page)
    return {"count": 0, "offset": offset, "playlist_count": 0, "playlists": []}


@router.get("/1/playlist/{playlist}")
@allow("read", listeners=True, any_parameters=True)
async def read_playlist_there(playlist: Id, caller: CurrentCaller) -> dict[str, Any]:
    relay = await run_in_threadpool(_relay_of, caller.user) if caller.user else None
    if not (relay and UUID.fullmatch(playlist)):
        raise NotFound(
            "There is no such playlist. Segue has only those of a listener's relay to ListenBrainz."
        )
    return await _pass_on(relay, f"/1/playlist/{playlist}")


def _relay_of(user: str) -> Record | None:
    with reading() as db:
        return find_connection(db, get_user(db, user).key, LISTENBRAINZ.name)


def _name_at(relay: Record) -> str:
    if not relay.username:
        raise Unavailable(f"{relay.url} has yet to say whose token the relay has.")
    return quote(relay.username, safe="").replace(".", "%2E")


async def _pass_on(relay: Record, path: str, **options: Any) -> dict[str, Any]:
    token = credential_of(relay)["token"]
    try:
        status, reply = await in_own_thread(
            relay.url, partial(call, relay.url, path, token, trusted=relay.trusted, **options)
        )
    except Away as error:
        raise Unavailable(str(error)) from None
    if status != 200:
        raise Invalid(f"{relay.url} answered {status}: {quoted(reply.get('error', ''), [token])}.")
    return reply


def _rate(user: str, feedback: Feedback) -> None:
    """A rating made in Segue stands."""
    if not (mbid := optional_mbid(feedback.recording_mbid)):
        return
    rating = RATINGS[feedback.score]
    with writing() as db:
        user_key = get_user(db, user).key
        keys = db.scalars(select(songs.c.key).where(songs.c.mbid == mbid, ~songs.c.deleted)).all()
        for key in keys if rating else ():
            upsert_row(db, plays, {"user_key": user_key, "song_key": key})
        open_to_it = (plays.c.rating_synced | (plays.c.rating == 0)) & (plays.c.rating != rating)
        rated = update(plays).where(plays.c.user_key == user_key, plays.c.song_key.in_(keys), open_to_it)
        if db.execute(rated.values(rating=rating, rating_synced=bool(rating))).rowcount:
            touch_users(db, [user_key])


def _own_feedback(user: str, score: int | None, count: int, offset: int) -> dict[str, Any]:
    wanted = [rating for one, rating in RATINGS.items() if one and score in (one, 0, None)]
    rated = select(songs.c.mbid, plays.c.rating).distinct().join(plays, plays.c.song_key == songs.c.key)
    with reading() as db:
        theirs = plays.c.user_key == get_user(db, user).key
        rated = rated.where(theirs, plays.c.rating.in_(wanted), songs.c.mbid.is_not(None), ~songs.c.deleted)
        rows = db.execute(rated.order_by(songs.c.mbid).limit(count).offset(offset)).all()
        total = count_rows(db, rated)
    found = [
        {"recording_mbid": mbid, "score": 1 if rating == RATINGS[1] else -1, "user_id": user}
        for mbid, rating in rows
    ]
    return {"count": len(found), "offset": offset, "total_count": total, "feedback": found}
