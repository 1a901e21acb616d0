from typing import Annotated, Self

from fastapi import Response
from pydantic import Field, model_validator

from segue.http.fields import Body, Id, Name, example
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.jobs import JobReply, accepted
from segue.sources.connections.http import in_own_thread
from segue.sources.connections.schemas import BaseUrl, Password, Token, without_ending
from segue.sources.connections.service import is_trusted
from segue.sources.servers.service import connect
from segue.sources.servers.subsonic.client import Subsonic

router = make_router("Connections")


class SubsonicLogin(Body):
    model_config = example({"url": "http://localhost:4533", "username": "u1", "password": "sesame"})

    url: Annotated[BaseUrl, without_ending("/rest|/app")]
    username: Name | None = None
    password: Password | None = None
    api_key: Token | None = Field(None, description="For OpenSubsonic servers that issue them.")

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if not (self.password is None if self.api_key else self.username and self.password):
            raise ValueError("Give either `username` and `password`, or `api_key`")
        return self


@router.put("/users/{user}/connections/subsonic", status_code=202)
@allow("write", listeners=True)
async def connect_subsonic(
    user: Id, login: SubsonicLogin, caller: CurrentCaller, response: Response
) -> JobReply:
    """Check the login, keep it, and start the first sync. Only an admin can name a new private address."""

    def sign_in() -> JobReply:
        given = {"password": login.password, "api_key": login.api_key}
        credential = {name: secret.get_secret_value() for name, secret in given.items() if secret}
        trusted = is_trusted(caller, Subsonic.kind, login.url)
        return accepted(connect(user, Subsonic(login.url, login.username, credential, trusted)), response)

    return await in_own_thread(caller.key_id, sign_in)
