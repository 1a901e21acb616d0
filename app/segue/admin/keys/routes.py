import secrets
import time
from typing import Annotated, Self

from pydantic import BaseModel, model_validator
from sqlalchemy import delete, insert, select

from segue.core.errors import NotFound
from segue.db.tables import users
from segue.db.transactions import reading, writing
from segue.http.callers import TRUST_S, Scope, digest
from segue.http.fields import Body, Id, Name, RowId, Timestamp, example
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.paging import Page, Paging
from segue.http.tables import keys
from segue.library.listeners.service import ensure_users

router = make_router("Keys")


class KeyRequest(Body):
    model_config = example({"scope": "write", "user": "u1", "name": "phone"})

    scope: Scope = "write"
    user: Id | None = None
    name: Name | None = None

    @model_validator(mode="after")
    def _admins_are_unbound(self) -> Self:
        if self.scope == "admin" and self.user is not None:
            raise ValueError("A key bound to a listener has the scope 'read' or 'write'")
        return self


class Identity(BaseModel):
    scope: Scope
    user: str | None


class KeyReply(Identity):
    id: int
    name: str | None
    created_at: Timestamp


class NewKey(KeyReply):
    key: str


@router.post("/keys", status_code=201)
def create_key(request: KeyRequest) -> NewKey:
    """The reply's `key` is shown this once; only its hash is kept."""
    key = f"segue_{secrets.token_hex(24)}"
    row = {"scope": request.scope, "name": request.name, "created_at": time.time()}
    with writing() as db:
        user_key = ensure_users(db, [request.user])[request.user] if request.user else None
        key_id = db.scalar(
            insert(keys).returning(keys.c.id), row | {"digest": digest(key), "user_key": user_key}
        )
    return NewKey.model_validate(row | {"id": key_id, "user": request.user, "key": key})


@router.get("/keys")
def list_keys(paging: Paging) -> Page[KeyReply]:
    query = select(keys, users.c.id.label("user")).outerjoin(users, users.c.key == keys.c.user_key)
    with reading() as db:
        rows, cursor = paging.read(db, query, keys.c.id)
    return Page(items=[KeyReply.model_validate(row._asdict()) for row in rows], next_cursor=cursor)


@router.get("/keys/current")
@allow("read", listeners=True)
async def current_key(caller: CurrentCaller) -> Identity:
    """What the calling key may do."""
    return Identity(scope=caller.scope, user=caller.user)


@router.delete("/keys/{key}", status_code=204)
def revoke_key(key: Annotated[int, RowId]) -> None:
    """By the time this answers, every server refuses the key."""
    with writing(despite_hold=True) as db:
        if not db.execute(delete(keys).where(keys.c.id == key)).rowcount:
            raise NotFound(f"There is no key {key}. GET /keys lists them.")
    time.sleep(TRUST_S)
