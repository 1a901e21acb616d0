from fastapi import Response
from sqlalchemy import Connection, delete, func, select

from segue.db.tables import Record, users
from segue.db.transactions import reading, writing
from segue.http.fields import Id
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.jobs import JobReply, accepted
from segue.http.paging import Page
from segue.library.listeners.service import ensure_users, get_user
from segue.sources.connections.service import (
    ConnectionKind,
    delete_connection,
    find_connection,
    get_connection,
    is_trusted,
    note_failure,
    open_jobs,
    save_connection,
    start_job,
)
from segue.sources.connections.tables import connections
from segue.sources.logins.schemas import ConnectionReply, RelayLogin, SubsonicLogin
from segue.sources.scrobbles.tables import relay_queue
from segue.sources.servers.service import count_tracks, doubt_links, forget_links

router = make_router("Connections")


@router.get("/users/{user}/connections")
@allow("read", listeners=True)
def list_connections(user: Id) -> Page[ConnectionReply]:
    """Passwords and tokens are never returned."""
    query = select(connections).join(users, users.c.key == connections.c.user_key).where(users.c.id == user)
    with reading() as db:
        return Page(
            items=[_describe(db, row) for row in db.execute(query.order_by(connections.c.kind)).all()]
        )


@router.put("/users/{user}/connections/subsonic", status_code=202)
@allow("write", listeners=True)
def connect_subsonic(user: Id, login: SubsonicLogin, caller: CurrentCaller, response: Response) -> JobReply:
    """Check the login, keep it, and start the first sync. Only an admin can name a new private address."""
    from segue.sources.servers.subsonic.client import Subsonic

    given = {"password": login.password, "api_key": login.api_key}
    credential = {name: secret.get_secret_value() for name, secret in given.items() if secret}
    server = Subsonic(login.url, login.username, credential, is_trusted(caller, "subsonic", login.url))
    server.sign_in()
    with writing() as db:
        user_key = ensure_users(db, [user])[user]
        if (before := find_connection(db, user_key, "subsonic")) and before.url != login.url:
            doubt_links(db, user_key)
        save_connection(db, user_key, "subsonic", **vars(server))
        return accepted(start_job(db, user_key, "subsonic", asked=True), response)


@router.put("/users/{user}/connections/listenbrainz")
@allow("write", listeners=True)
def connect_listenbrainz(user: Id, login: RelayLogin, caller: CurrentCaller) -> ConnectionReply:
    """Pass this listener's later scrobbles on. If ListenBrainz is down, `error` says so and they wait."""
    from segue.sources.connections.http import Away
    from segue.sources.scrobbles.relay import check_token

    token, trusted = login.token.get_secret_value(), is_trusted(caller, "listenbrainz", login.url)
    try:
        username, outage = check_token(login.url, token, trusted=trusted), None
    except Away as error:
        username, outage = None, str(error)
    with writing() as db:
        user_key, credential = ensure_users(db, [user])[user], {"token": token}
        save_connection(
            db,
            user_key,
            "listenbrainz",
            url=login.url,
            username=username,
            credential=credential,
            trusted=trusted,
        )
        if outage:
            note_failure(db, get_connection(db, user_key, "listenbrainz"), outage)
        elif _count_waiting(db, user_key):
            start_job(db, user_key, "listenbrainz")
        return _describe(db, get_connection(db, user_key, "listenbrainz"))


@router.post("/users/{user}/connections/{kind}/sync", status_code=202)
@allow("write", listeners=True)
def sync_now(user: Id, kind: ConnectionKind, response: Response) -> JobReply:
    """Sync with the Subsonic server, or pass on the listens that are waiting, ahead of the schedule."""
    with writing() as db:
        connection = get_connection(db, get_user(db, user).key, kind)
        return accepted(start_job(db, connection.user_key, kind, asked=True), response)


@router.delete("/users/{user}/connections/{kind}", status_code=204)
@allow("write", listeners=True)
def disconnect(user: Id, kind: ConnectionKind) -> None:
    """Forget the login. Songs, plays and playlists stay; listens still waiting are not passed on."""
    with writing() as db:
        user_key = get_user(db, user).key
        delete_connection(db, user_key, kind)
        if kind == "subsonic":
            forget_links(db, user_key)
        else:
            db.execute(delete(relay_queue).where(relay_queue.c.user_key == user_key))


def _count_waiting(db: Connection, user_key: int) -> int:
    waiting = (relay_queue.c.user_key == user_key, relay_queue.c.expires_at.is_(None))
    return db.scalar(select(func.count()).where(*waiting)) or 0


def _describe(db: Connection, connection: Record) -> ConnectionReply:
    user_key, is_subsonic = connection.user_key, connection.kind == "subsonic"
    return ConnectionReply(
        kind=connection.kind,
        url=connection.url,
        username=connection.username,
        state="ok" if not connection.error else "failing" if connection.due_at else "stopped",
        error=connection.error,
        succeeded_at=connection.succeeded_at,
        next_at=connection.due_at,
        songs=count_tracks(db, user_key) if is_subsonic else None,
        waiting=None if is_subsonic else _count_waiting(db, user_key),
        job=next((job.id for job in open_jobs(db, user_key, connection.kind)), None),
    )
