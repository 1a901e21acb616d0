import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, SecretStr, StringConstraints, model_validator

from segue.http.fields import Body, Name, Timestamp, example
from segue.sources.connections.service import ConnectionKind

LISTENBRAINZ = "https://api.listenbrainz.org"
# What people copy along with the address, from the browser or from another client's settings.
SUBSONIC_ENDING = re.compile(r"/(?:rest|app)$")
LISTENBRAINZ_ENDING = re.compile(r"/1(?:/submit-listens)?$")
DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def _base_url(url: str) -> str:
    """One spelling for each address, so that two listeners' connections can be seen to share it."""
    parts = urlsplit(url)
    if parts.scheme not in DEFAULT_PORTS or not parts.hostname or parts.port == 0:
        raise ValueError("Give the whole address, such as http://localhost:4533")
    if "@" in parts.netloc or parts.query:
        raise ValueError("The address must hold no login and no query")
    host = parts.netloc.lower().removesuffix(DEFAULT_PORTS[parts.scheme])
    return f"{parts.scheme}://{host}{parts.path.rstrip('/')}"


def _less(ending: re.Pattern[str]) -> AfterValidator:
    def cut(url: str) -> str:
        parts = urlsplit(url)
        return parts._replace(path=ending.sub("", parts.path)).geturl()

    return AfterValidator(cut)


def _token(token: SecretStr) -> SecretStr:
    text = token.get_secret_value().strip()
    if not re.fullmatch(r"[!-~]+", text):
        raise ValueError("A token is one word of plain ASCII; copy it again")
    return SecretStr(text)


BaseUrl = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=1000, pattern=r"^[^\x00-\x1f\x7f]*$"),
    AfterValidator(_base_url),
]
Password = Annotated[SecretStr, Field(min_length=1, max_length=2000)]
Token = Annotated[Password, AfterValidator(_token)]


class SubsonicLogin(Body):
    model_config = example({"url": "http://localhost:4533", "username": "u1", "password": "sesame"})

    url: Annotated[BaseUrl, _less(SUBSONIC_ENDING)]
    username: Name | None = None
    password: Password | None = None
    api_key: Token | None = Field(None, description="For OpenSubsonic servers that issue them.")

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if not (self.password is None if self.api_key else self.username and self.password):
            raise ValueError("Give either `username` and `password`, or `api_key`")
        return self


class RelayLogin(Body):
    model_config = example({"token": "00000000-0000-0000-0000-000000000000"})

    token: Token = Field(description="The listener's own ListenBrainz user token.")
    url: Annotated[BaseUrl, _less(LISTENBRAINZ_ENDING)] = LISTENBRAINZ


class ConnectionReply(BaseModel):
    model_config = example(
        {
            "kind": "subsonic",
            "url": "http://localhost:4533",
            "username": "u1",
            "state": "ok",
            "error": None,
            "succeeded_at": "2027-01-02T09:30:00Z",
            "next_at": "2027-01-02T10:30:00Z",
            "songs": 8412,
            "waiting": None,
            "job": None,
        }
    )

    kind: ConnectionKind
    url: str
    username: str | None
    state: Literal["ok", "failing", "stopped"] = Field(
        description="`failing` is tried again at `next_at`; `stopped` needs a new token."
    )
    error: str | None
    succeeded_at: Timestamp | None
    next_at: Timestamp | None
    songs: int | None = Field(None, description="Subsonic: how many songs this login sees.")
    waiting: int | None = Field(None, description="ListenBrainz: listens not yet passed on.")
    job: int | None = Field(description="Its job, while one is queued or running.")
