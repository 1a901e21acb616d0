"""Listens that no song of the catalogue matches yet."""

from pydantic import BaseModel
from sqlalchemy import Connection, func, select

from segue.db.tables import listens
from segue.http.fields import Timestamp, example
from segue.http.paging import Page, PageRequest


class Unmatched(BaseModel):
    model_config = example(
        {
            "artist": "Scott Joplin",
            "title": "Solace",
            "album": None,
            "mbid": None,
            "listens": 12,
            "last_played": "2026-11-02T20:15:00Z",
        }
    )

    artist: str | None
    title: str | None
    album: str | None
    mbid: str | None
    listens: int
    last_played: Timestamp | None


def list_unmatched(db: Connection, user_key: int, paging: PageRequest) -> Page[Unmatched]:
    """One item for each recording, spelled as in its first listen."""
    size, first, start = (
        func.count().label("listens"),
        func.min(listens.c.key).label("first"),
        paging.cursor or 0,
    )
    groups = (
        select(first, size, func.max(listens.c.at).label("last_played"))
        .where(listens.c.user_key == user_key, listens.c.song_key.is_(None), ~listens.c.skipped)
        .group_by(listens.c.subject)
        .order_by(size.desc(), first)
        .offset(start)
        .limit(paging.n + 1)
        .subquery()
    )
    named = select(groups, *listens.c["artist", "title", "album", "mbid"])
    named = named.join_from(groups, listens, listens.c.key == groups.c.first)
    rows = db.execute(named.order_by(groups.c.listens.desc(), groups.c.first)).mappings().all()
    items = [Unmatched.model_validate(row) for row in rows[: paging.n]]
    return Page(items=items, next_cursor=str(start + paging.n) if len(rows) > paging.n else None)
