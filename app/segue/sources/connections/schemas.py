"""What the routes of every kind of connection take and answer."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, SecretStr, StringConstraints
from sqlalchemy import Connection

from segue.db.tables import Record
from segue.http.callers import Caller
from segue.http.fields import Timestamp, example
from segue.sources.connections.service import REMOTES, open_jobs
from segue.sources.fetching.addresses import DEFAULT_PORTS

LONGEST_SECRET = 2000


def _base_url(url: str) -> str:
    """One spelling for each address, so that two listeners' connections can be seen to share it."""
    parts = urlsplit(url)
    if parts.scheme not in DEFAULT_PORTS or not parts.hostname or parts.port == 0:
        raise ValueError("Give the whole address, such as http://localhost:4533")
    if "@" in parts.netloc or parts.query:
        raise ValueError("The address must hold no login and no query")
    host = parts.netloc.lower().removesuffix(f":{DEFAULT_PORTS[parts.scheme]}")
    return f"{parts.scheme}://{host}{parts.path.rstrip('/')}"


def without_ending(pattern: str) -> AfterValidator:
    """Cuts what people copy along with an address, from the browser or from another client's settings."""

    def cut(url: str) -> str:
        parts = urlsplit(url)
        return parts._replace(path=re.sub(f"(?:{pattern})$", "", parts.path)).geturl()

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
Password = Annotated[SecretStr, Field(min_length=1, max_length=LONGEST_SECRET)]
Token = Annotated[Password, AfterValidator(_token)]


class ConnectionReply(BaseModel):
    model_config = example(
        {
            "kind": "jellyfin",
            "url": "http://localhost:8096",
            "username": "u1",
            "options": None,
            "state": "ok",
            "error": None,
            "succeeded_at": "2027-01-02T09:30:00Z",
            "next_at": "2027-01-02T10:30:00Z",
            "songs": 8412,
            "waiting": None,
            "job": None,
        }
    )

    kind: str = Field(description="The last part of the route that made it.")
    url: str = Field(description="For playlist files, their folder, which is empty but for an admin.")
    username: str | None
    options: dict[str, Any] | None = Field(description="Playlist files: how songs' paths are written.")
    state: Literal["ok", "failing", "stopped"] = Field(
        description="`failing` is tried again at `next_at`; `stopped` needs a new token."
    )
    error: str | None
    succeeded_at: Timestamp | None
    next_at: Timestamp | None
    songs: int | None = Field(None, description="A music server: how many songs this login sees.")
    waiting: int | None = Field(None, description="ListenBrainz: listens not yet passed on.")
    job: int | None = Field(description="Its job, while one is queued or running.")

    @classmethod
    def of(cls, db: Connection, connection: Record, caller: Caller) -> Self:
        state = "ok" if not connection.error else "failing" if connection.due_at else "stopped"
        job = next((job.id for job in open_jobs(db, connection.user_key, connection.kind)), None)
        shown = {"state": state, "next_at": connection.due_at, "job": job}
        if REMOTES[connection.kind].is_local and not caller.has("admin"):
            shown |= {"url": "", "options": None}
        return cls.model_validate(
            connection._asdict() | shown | REMOTES[connection.kind].facts(db, connection)
        )
