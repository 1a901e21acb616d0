"""A listener's listens, newest first."""

from pydantic import BaseModel, Field
from sqlalchemy import Connection, false, func, select

from segue.core.errors import Invalid
from segue.db.tables import listens, songs
from segue.http.fields import Timestamp
from segue.http.paging import Page, PageRequest
from segue.library.songs.service import is_available


class ListenReply(BaseModel):
    id: int
    at: Timestamp | None
    song: str | None = Field(description="Null while no song matches its names.")
    artist: str | None
    title: str | None
    album: str | None
    source: str
    ms_played: int | None
    skipped: bool


def list_listens(
    db: Connection, user_key: int, paging: PageRequest, *, with_hidden: bool
) -> Page[ListenReply]:
    """The cursor is the first listen of the next page, so that deleting one that was shown loses no place."""
    shown = (songs.c.key == listens.c.song_key) & ~songs.c.deleted
    names = (
        func.coalesce(listens.c[name], songs.c[name]).label(name) for name in ("artist", "title", "album")
    )
    query = select(
        listens.c.key.label("id"),
        songs.c.id.label("song"),
        *names,
        *listens.c["at", "source", "ms_played", "skipped"],
    )
    query = query.outerjoin_from(listens, songs, shown if with_hidden else shown & is_available)
    theirs = listens.c.user_key == user_key
    timed, untimed = (
        query.where(theirs, listens.c.at.is_not(None)),
        query.where(theirs, listens.c.at.is_(None)),
    )
    if paging.cursor is not None:
        start = db.execute(select(listens.c.at).where(theirs, listens.c.key == paging.cursor)).first()
        if start is None:
            raise Invalid("cursor: That listen has been deleted. Start from the first page.")
        if start.at is None:
            timed, untimed = timed.where(false()), untimed.where(listens.c.key <= paging.cursor)
        else:
            timed = timed.where(
                listens.c.at <= start.at, (listens.c.at < start.at) | (listens.c.key <= paging.cursor)
            )
    # Apart, so that each is read in the order of an index.
    rows = list(db.execute(timed.order_by(listens.c.at.desc(), listens.c.key.desc()).limit(paging.n + 1)))
    rows += db.execute(untimed.order_by(listens.c.key.desc()).limit(paging.n + 1 - len(rows)))
    items = [ListenReply.model_validate(row._asdict()) for row in rows[: paging.n]]
    return Page(items=items, next_cursor=str(rows[paging.n].id) if len(rows) > paging.n else None)
