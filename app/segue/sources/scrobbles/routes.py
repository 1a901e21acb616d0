"""The ListenBrainz API. Like the original, it ignores parameters that it does not know."""

from typing import Annotated, Any

from fastapi import Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from segue.core.errors import Invalid, Unauthorized
from segue.core.units import MEGABYTE
from segue.db.transactions import reading
from segue.http.callers import Caller, find_caller, key_in_header
from segue.http.fields import Id, example
from segue.http.guard import CurrentCaller, allow, make_router
from segue.library.listeners.service import get_user
from segue.sources.scrobbles.reading import count_listens, read_listens
from segue.sources.scrobbles.submissions import parse_submission, store_submission

router = make_router("Scrobbles")

MOST_READ = 1000
NEEDS_LISTENER_KEY = (
    "A token is a write key bound to one listener: `segue keys create --user NAME` makes one."
)
SUBMISSION = {
    "listen_type": "single",
    "payload": [
        {
            "listened_at": 1798882200,
            "track_metadata": {"artist_name": "Scott Joplin", "track_name": "Maple Leaf Rag"},
        }
    ],
}
# The body is read raw, as some clients send it with no Content-Type or a wrong one.
SUBMISSION_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": {"type": "object", "examples": [SUBMISSION]}}},
    }
}

UnixTime = Annotated[int | None, Query(ge=0, le=2**53, description="Unix seconds, exclusive.")]


class TokenReply(BaseModel):
    model_config = example({"code": 200, "message": "Token valid.", "valid": True, "user_name": "u1"})

    code: int = 200
    message: str = "Token invalid."
    valid: bool = False
    user_name: str | None = None
    hint: str | None = Field(None, description="Why a key that Segue knows cannot serve as a token.")


class Submitted(BaseModel):
    status: str = "ok"


class Payload(BaseModel):
    model_config = example({"payload": {"count": 1, "listens": SUBMISSION["payload"]}})

    payload: dict[str, Any]


@router.get("/1/validate-token", response_model_exclude_none=True)
@allow("public", any_parameters=True)
async def validate_token(request: Request, token: str = "") -> TokenReply:
    """Whether a token, in the header or the query, may submit listens. A wrong one is still a 200."""
    token = key_in_header(request) or token.strip()
    if not token:
        raise Invalid("You need to provide an Authorization token.")
    if (caller := await find_caller(token)) is None:
        return TokenReply()
    if caller.user is None or not caller.has("write"):
        return TokenReply(hint=NEEDS_LISTENER_KEY)
    return TokenReply(message="Token valid.", valid=True, user_name=caller.user)


@router.post("/1/submit-listens", openapi_extra=SUBMISSION_BODY)
@allow("write", listeners=True, max_body=10 * MEGABYTE, any_parameters=True)
async def submit_listens(request: Request, caller: CurrentCaller) -> Submitted:
    """Store listens for the key's listener. It answers once they are stored; a repeat counts once."""
    relayed = request.headers.get("user-agent", "").startswith("Segue/")
    await run_in_threadpool(_submit, caller, await request.body(), relayed)
    return Submitted()


@router.get("/1/user/{user}/listens")
@allow("read", listeners=True, any_parameters=True)
def list_listens(
    user: Id, count: Annotated[int, Query(ge=0)] = 25, min_ts: UnixTime = None, max_ts: UnixTime = None
) -> Payload:
    """Listens from every source, newest first, and at most 1,000."""
    if min_ts is not None and max_ts is not None and min_ts >= max_ts:
        raise Invalid("min_ts should be less than max_ts.")
    with reading() as db:
        found = get_user(db, user)
        return Payload(
            payload=read_listens(db, found, count=min(count, MOST_READ), min_ts=min_ts, max_ts=max_ts)
        )


@router.get("/1/user/{user}/listen-count")
@allow("read", listeners=True, any_parameters=True)
def listen_count(user: Id) -> Payload:
    with reading() as db:
        return Payload(payload={"count": count_listens(db, get_user(db, user))})


def _submit(caller: Caller, body: bytes, relayed: bool) -> None:
    if caller.user is None or caller.user_key is None:
        raise Unauthorized(NEEDS_LISTENER_KEY)
    store_submission(caller.user, caller.user_key, parse_submission(body), relayed=relayed)
