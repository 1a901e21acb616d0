from typing import Annotated

from sqlalchemy import func, select

from segue.core.listen import Listen
from segue.core.units import MEGABYTE
from segue.db.tables import listens, plays, users
from segue.db.transactions import reading, write_for_listeners, writing
from segue.http.fields import Id, RowId, Text
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.paging import Page, Paging
from segue.library.listeners import ratings
from segue.library.listeners.grouping import record_with_others
from segue.library.listeners.listens import delete_listen
from segue.library.listeners.listing import ListenReply, list_listens
from segue.library.listeners.matches import Names, match_by_hand
from segue.library.listeners.schemas import (
    ExplicitRating,
    Listener,
    ListenerSummary,
    Matched,
    Order,
    OwnMatch,
    Plays,
    PlaysReply,
    RatedSong,
    Rating,
)
from segue.library.listeners.service import get_user
from segue.library.songs.service import get_song, is_visible

router = make_router("Listeners")


@router.post("/plays")
@allow("write", listeners=True, max_body=16 * MEGABYTE)
async def add_plays(body: Plays, caller: CurrentCaller) -> PlaysReply:
    """Record plays, all or none. A repeated `id`, or `user`, `song` and `at`, counts once."""
    batch = []
    for play in body.plays:
        caller.must_be(play.user)
        at = play.at.timestamp() if play.at else None
        batch.append(
            Listen(
                play.user,
                "api",
                play.song,
                at=at,
                just_now=at is None,
                event_id=play.id,
                list_id=play.list_id,
                ms_played=play.ms_played,
                vouched=caller.user is None,
            )
        )
    await record_with_others(batch)
    return PlaysReply(accepted=len(batch))


@router.put("/users/{user}/ratings/{song}")
@allow("write", listeners=True)
def rate_song(user: Id, song: Id, body: Rating, caller: CurrentCaller) -> Rating:
    """It overrides the rating that the play count implies. A song rated 1 or 2 is never recommended."""
    write_for_listeners(
        lambda db: ratings.set_rating(db, user, song, body.rating, vouched=caller.user is None)
    )
    return body


@router.get("/users/{user}/ratings/{song}")
@allow("read", listeners=True)
def read_rating(user: Id, song: Id) -> ExplicitRating:
    with reading() as db:
        return ExplicitRating(rating=ratings.explicit_rating(db, user, song))


@router.delete("/users/{user}/ratings/{song}", status_code=204)
@allow("write", listeners=True)
def unrate_song(user: Id, song: Id) -> None:
    write_for_listeners(lambda db: ratings.clear_rating(db, user, song))


@router.get("/users/{user}/ratings")
@allow("read", listeners=True)
def list_ratings(
    user: Id, paging: Paging, caller: CurrentCaller, order: Order = "catalogue"
) -> Page[RatedSong]:
    """Every song that the listener has played or rated. `order=plays` puts the most played first."""
    start = paging.cursor or 0
    end = start + paging.n
    with reading() as db:
        items, total = ratings.rated_songs(
            db, get_user(db, user).key, order, slice(start, end), with_hidden=caller.user is None
        )
    return Page(items=items, next_cursor=str(end) if end < total else None)


@router.get("/users/{user}/listens")
@allow("read", listeners=True)
def read_listens(user: Id, paging: Paging, caller: CurrentCaller) -> Page[ListenReply]:
    """Newest first, skips and unmatched ones included."""
    with reading() as db:
        return list_listens(db, get_user(db, user).key, paging, with_hidden=caller.user is None)


@router.delete("/users/{user}/listens/{listen}", status_code=204)
@allow("write", listeners=True)
def remove_listen(user: Id, listen: Annotated[int, RowId]) -> None:
    with writing() as db:
        delete_listen(db, get_user(db, user).key, listen)


@router.post("/users/{user}/matches")
@allow("write", listeners=True)
def match_listens(user: Id, body: OwnMatch, caller: CurrentCaller) -> Matched:
    """Credit this listener's past and later listens under these names to a song."""
    with writing() as db:
        song = get_song(db, body.song, is_visible(caller.user_key))
        names = Names(body.artist, body.title, body.album, None, None)
        return Matched(listens=match_by_hand(db, get_user(db, user).key, names, song.key))


@router.get("/users")
@allow("read")
def list_users(paging: Paging, q: Text = "") -> Page[Listener]:
    """`q` keeps the listeners whose id holds it, in any case."""
    with reading() as db:
        found = select(users).where(users.c.id.icontains(q.strip(), autoescape=True))
        rows, cursor = paging.read(db, found, users.c.key)
    return Page(items=[Listener.model_validate(row._asdict()) for row in rows], next_cursor=cursor)


@router.get("/users/{user}")
@allow("read", listeners=True)
def read_user(user: Id) -> ListenerSummary:
    song_counts = select(
        func.count().filter(plays.c.plays > 0).label("songs"),
        func.count().filter(plays.c.rating > 0).label("ratings"),
    )
    listen_counts = select(
        func.count().label("listens"),
        func.count().filter(listens.c.song_key.is_(None)).label("unmatched_listens"),
    )
    with reading() as db:
        found = get_user(db, user)
        summary = found._asdict()
        summary |= db.execute(song_counts.where(plays.c.user_key == found.key)).one()._asdict()
        summary |= (
            db.execute(listen_counts.where(listens.c.user_key == found.key, ~listens.c.skipped))
            .one()
            ._asdict()
        )
    return ListenerSummary.model_validate(summary)
