from functools import partial
from typing import Annotated

from pydantic import Field

from segue.db.transactions import reading, writing
from segue.http.callers import Caller
from segue.http.fields import Body, Id, example
from segue.http.guard import CurrentCaller, allow, make_router
from segue.library.listeners.service import ensure_users, find_users
from segue.sources.connections.http import Away, in_own_thread
from segue.sources.connections.schemas import BaseUrl, ConnectionReply, Token, without_ending
from segue.sources.connections.service import (
    find_connection,
    get_connection,
    is_trusted,
    note_failure,
    save_connection,
    start_job,
)
from segue.sources.scrobbles.jobs import LISTENBRAINZ
from segue.sources.scrobbles.relay import check_token

router = make_router("Connections")

PUBLIC_SERVICE = "https://api.listenbrainz.org"
KIND = LISTENBRAINZ.name


class RelayLogin(Body):
    model_config = example({"token": "00000000-0000-0000-0000-000000000000"})

    token: Token = Field(description="The listener's own ListenBrainz user token.")
    url: Annotated[BaseUrl, without_ending("/1(?:/submit-listens)?")] | None = Field(
        None, description=f"By default the relay's present address, or else {PUBLIC_SERVICE}."
    )


@router.put("/users/{user}/connections/listenbrainz")
@allow("write", listeners=True)
async def connect_listenbrainz(user: Id, login: RelayLogin, caller: CurrentCaller) -> ConnectionReply:
    """Pass this listener's later scrobbles on. If ListenBrainz is down, `error` says so and they wait."""
    return await in_own_thread(caller.key_id, partial(_connect, user, login, caller))


def _connect(user: str, login: RelayLogin, caller: Caller) -> ConnectionReply:
    with reading() as db:
        before = find_connection(db, find_users(db, [user]).get(user, 0), KIND)
    url = login.url or (before.url if before else PUBLIC_SERVICE)
    token, trusted = login.token.get_secret_value(), is_trusted(caller, KIND, url)
    try:
        username, outage = check_token(url, token, trusted=trusted), None
    except Away as error:
        username, outage = None, str(error)
    with writing() as db:
        user_key = ensure_users(db, [user])[user]
        save_connection(
            db, user_key, KIND, url=url, username=username, credential={"token": token}, trusted=trusted
        )
        relay = get_connection(db, user_key, KIND)
        if outage:
            note_failure(db, relay, outage)
        elif LISTENBRAINZ.facts(db, relay)["waiting"]:
            start_job(db, user_key, KIND)
        return ConnectionReply.of(db, get_connection(db, user_key, KIND), caller)
