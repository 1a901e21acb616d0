import secrets
import time
from dataclasses import asdict
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, model_validator
from sqlalchemy import delete, insert, select

from segue.core.errors import Forbidden, NotFound, Unauthorized
from segue.core.units import DAY_S
from segue.db.tables import users
from segue.db.transactions import reading, writing
from segue.http.callers import TRUST_S, UNKNOWN_KEY, Caller, Scope, digest
from segue.http.fields import Body, Id, Moment, Name, RowId, Timestamp, example
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.paging import Page, Paging
from segue.http.tables import keys
from segue.library.listeners.service import ensure_users

router = make_router("Keys")

# An expired key stays listed for a while, for whoever wonders why their app has stopped.
EXPIRED_KEPT_S = DAY_S


class KeyRequest(Body):
    model_config = example({"scope": "write", "user": "u1", "name": "phone"})

    scope: Scope = "write"
    user: Id | None = None
    name: Name | None = None
    expires_at: Moment | None = None
    audio: bool | None = Field(
        None,
        description="Whether it may play audio. By default an admin's keys may, and a `write` key's not.",
    )

    @model_validator(mode="after")
    def _admins_are_unbound(self) -> Self:
        if self.scope == "admin" and self.user is not None:
            raise ValueError("A key bound to a listener has the scope 'read' or 'write'")
        if self.expires_at and self.expires_at.timestamp() <= time.time():
            raise ValueError("`expires_at` has already passed")
        return self


class Identity(BaseModel):
    scope: Scope
    user: str | None
    expires_at: Timestamp | None
    audio: bool

    @classmethod
    def of(cls, caller: Caller) -> Self:
        return cls.model_validate(asdict(caller) | {"audio": not caller.no_audio})


class KeyReply(Identity):
    id: int
    name: str | None
    created_at: Timestamp


class NewKey(KeyReply):
    key: str


_described = select(keys, users.c.id.label("user"), (~keys.c.no_audio).label("audio")).outerjoin(
    users, users.c.key == keys.c.user_key
)


@router.post("/keys", status_code=201)
@allow("write")
def create_key(request: KeyRequest, caller: CurrentCaller) -> NewKey:
    """The reply's `key` is shown this once; only its hash is kept.

    A `write` key can make only keys with a `user` and an `expires_at`. They end when it does."""
    key, now = f"segue_{secrets.token_hex(24)}", time.time()
    row = {"digest": digest(key), "scope": request.scope, "name": request.name, "created_at": now}
    row |= _limits(request, caller)
    with writing() as db:
        if caller.key_id and not db.scalar(select(keys.c.id).where(keys.c.id == caller.key_id)):
            raise Unauthorized(UNKNOWN_KEY)
        db.execute(delete(keys).where(keys.c.expires_at < now - EXPIRED_KEPT_S))
        row["user_key"] = ensure_users(db, [request.user])[request.user] if request.user else None
        key_id = db.scalar(insert(keys).returning(keys.c.id), row)
        return NewKey.model_validate(
            db.execute(_described.where(keys.c.id == key_id)).one()._asdict() | {"key": key}
        )


def _limits(request: KeyRequest, caller: Caller) -> dict[str, Any]:
    expires_at = request.expires_at.timestamp() if request.expires_at else None
    if caller.has("admin"):
        return {"expires_at": expires_at, "no_audio": request.audio is False}
    if not (request.user and expires_at):
        raise Forbidden("Only an admin key can make a key that lacks a `user` or an `expires_at`.")
    if request.audio and caller.no_audio:
        raise Forbidden("Your key plays no audio, so it cannot make one that does.")
    expires_at = min(expires_at, caller.expires_at or expires_at)
    return {"expires_at": expires_at, "no_audio": not request.audio, "made_by": caller.digest}


@router.get("/keys")
def list_keys(paging: Paging) -> Page[KeyReply]:
    with reading() as db:
        rows, cursor = paging.read(db, _described, keys.c.id)
    return Page(items=[KeyReply.model_validate(row._asdict()) for row in rows], next_cursor=cursor)


@router.get("/keys/current")
@allow("read", listeners=True)
async def current_key(caller: CurrentCaller) -> Identity:
    """What the calling key may do."""
    return Identity.of(caller)


@router.delete("/keys/{key}", status_code=204)
@allow("write")
def revoke_key(key: Annotated[int, RowId], caller: CurrentCaller) -> None:
    """By the time this answers, every server refuses the key. A `write` key can revoke those that it made."""
    with writing(despite_hold=True) as db:
        found = db.execute(select(keys).where(keys.c.id == key)).first()
        if not (caller.has("admin") or (found and found.made_by == caller.digest)):
            raise Forbidden("Only an admin key can revoke a key that your key did not make.")
        if found is None:
            raise NotFound(f"There is no key {key}. GET /keys lists them.")
        db.execute(delete(keys).where(keys.c.id == key))
        if found.user_key is None:
            db.execute(delete(keys).where(keys.c.made_by == found.digest))
    time.sleep(TRUST_S)
