"""The routes that all kinds of connection share. The route that makes one is in its kind's own folder."""

from fastapi import Response
from sqlalchemy import select

from segue.db.tables import users
from segue.db.transactions import reading, writing
from segue.http.fields import Id, Name
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.jobs import JobReply, accepted
from segue.http.paging import Page
from segue.library.listeners.service import get_user
from segue.sources.connections.schemas import ConnectionReply
from segue.sources.connections.service import delete_connection, get_connection, start_job
from segue.sources.connections.tables import connections

router = make_router("Connections")


@router.get("/users/{user}/connections")
@allow("read", listeners=True)
def list_connections(user: Id, caller: CurrentCaller) -> Page[ConnectionReply]:
    """Passwords and tokens are never returned."""
    query = select(connections).join(users, users.c.key == connections.c.user_key).where(users.c.id == user)
    with reading() as db:
        found = db.execute(query.order_by(connections.c.kind)).all()
        return Page(items=[ConnectionReply.of(db, connection, caller) for connection in found])


@router.post("/users/{user}/connections/{kind}/sync", status_code=202)
@allow("write", listeners=True)
def sync_now(user: Id, kind: Name, response: Response) -> JobReply:
    """Sync with a music server, write playlist files or pass on waiting listens, ahead of the schedule."""
    with writing() as db:
        connection = get_connection(db, get_user(db, user).key, kind)
        return accepted(start_job(db, connection.user_key, kind, asked=True), response)


@router.delete("/users/{user}/connections/{kind}", status_code=204)
@allow("write", listeners=True)
def disconnect(user: Id, kind: Name) -> None:
    """Forget the login. Songs, plays and playlists stay; listens still waiting are not passed on."""
    with writing() as db:
        delete_connection(db, get_user(db, user).key, kind)
