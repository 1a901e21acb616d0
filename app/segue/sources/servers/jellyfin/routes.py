import hmac
from typing import Annotated

from fastapi import Response
from pydantic import Field, SecretStr

from segue.core.secrets import encryption_secret
from segue.http.fields import Body, Id, Name, example
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.jobs import JobReply, accepted
from segue.sources.connections.http import in_own_thread
from segue.sources.connections.schemas import LONGEST_SECRET, BaseUrl, without_ending
from segue.sources.connections.service import is_trusted
from segue.sources.servers.jellyfin.client import Jellyfin
from segue.sources.servers.service import connect

router = make_router("Connections")


class JellyfinLogin(Body):
    model_config = example({"url": "http://localhost:8096", "username": "u1", "password": "sesame"})

    url: Annotated[BaseUrl, without_ending(r"/web(?:/index\.html)?")]
    username: Name
    password: SecretStr = Field(
        SecretStr(""), max_length=LONGEST_SECRET, description="Used once, to get a token. It may be empty."
    )


@router.put("/users/{user}/connections/jellyfin", status_code=202)
@allow("write", listeners=True)
async def connect_jellyfin(
    user: Id, login: JellyfinLogin, caller: CurrentCaller, response: Response
) -> JobReply:
    """Sign in, keep the token, and start the first sync. Only an admin can name a new private address."""

    def sign_in() -> JobReply:
        # Jellyfin keeps one token for each device, so a new login ends this listener's last and no other's.
        device = hmac.digest(encryption_secret().encode(), f"device\n{user}".encode(), "sha256").hex()[:32]
        credential = {"password": login.password.get_secret_value(), "device": device}
        trusted = is_trusted(caller, Jellyfin.kind, login.url)
        return accepted(connect(user, Jellyfin(login.url, login.username, credential, trusted)), response)

    return await in_own_thread(caller.key_id, sign_in)
