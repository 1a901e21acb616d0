"""Who is calling: the key in a request's header or session cookie."""

import hashlib
import time
from dataclasses import dataclass
from functools import cache
from hmac import compare_digest
from typing import Literal, get_args

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security.utils import get_authorization_scheme_param
from sqlalchemy import select

from segue.core.encryption import Undecryptable, decrypt
from segue.core.errors import Forbidden, TooFrequent, Unauthorized
from segue.core.secrets import admin_key
from segue.core.settings import get_settings
from segue.core.units import DAY_S
from segue.db.holds import refuse_if_held
from segue.db.tables import users
from segue.db.transactions import reading
from segue.http.tables import keys

Scope = Literal["read", "write", "admin"]
SCOPES: tuple[Scope, ...] = get_args(Scope)

# A process trusts what it has read of a key for this long, and revoking one waits as long before it answers.
TRUST_S = 0.5
SESSION_COOKIE = "segue_session"
SESSION_S = 30 * DAY_S
# A page on another site cannot send this header without a preflight, which Segue never grants.
SESSION_HEADER = "X-Segue-Console"


@dataclass(frozen=True)
class Caller:
    key_id: int
    scope: Scope
    user: str | None = None
    user_key: int | None = None

    def has(self, scope: Scope) -> bool:
        return SCOPES.index(self.scope) >= SCOPES.index(scope)

    def must_be(self, user: str) -> None:
        if self.user not in (None, user):
            raise Forbidden("Your key is bound to another listener.")


ADMIN = Caller(key_id=0, scope="admin")

_trusted: dict[str, tuple[Caller, float]] = {}
_calls: dict[int, tuple[int, int]] = {}


def digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


async def identify(request: Request) -> Caller:
    caller = await find_caller(_presented_key(request))
    if caller is None:
        raise Unauthorized(
            "This key is unknown or was revoked. An admin can make one with `segue keys create`."
        )
    _count_call(caller)
    return caller


async def find_caller(key: str) -> Caller | None:
    hashed, now = digest(key), time.monotonic()
    if compare_digest(hashed, _admin_digest()):
        return ADMIN
    if (entry := _trusted.get(hashed)) and now - entry[1] < TRUST_S:
        return entry[0]
    if caller := await run_in_threadpool(_look_up, hashed):
        _trusted[hashed] = caller, now
    return caller


@cache
def _admin_digest() -> str:
    return digest(admin_key())


def _look_up(hashed: str) -> Caller | None:
    query = select(keys.c.id, keys.c.scope, users.c.id, keys.c.user_key).where(keys.c.digest == hashed)
    with reading() as db:
        row = db.execute(query.outerjoin(users, users.c.key == keys.c.user_key)).first()
        if row is None:
            # A restore may yet bring the key, and a player that gets a 401 drops its scrobble for good.
            refuse_if_held(db)
    return Caller(*row) if row else None


def key_in_header(request: Request) -> str | None:
    scheme, key = get_authorization_scheme_param(request.headers.get("authorization"))
    # `Token` is how ListenBrainz clients say it.
    return key.strip() if scheme.lower() in ("bearer", "token") else None


def _presented_key(request: Request) -> str:
    if (key := key_in_header(request)) is not None:
        return key
    if SESSION_COOKIE not in request.cookies:
        raise Unauthorized("Send an API key, as the header 'Authorization: Bearer KEY'.")
    if request.method not in ("GET", "HEAD") and SESSION_HEADER not in request.headers:
        raise Forbidden(f"A change made with the console's cookie needs the header {SESSION_HEADER}.")
    try:
        return decrypt(request.cookies[SESSION_COOKIE], max_age_s=SESSION_S)
    except Undecryptable:
        raise Unauthorized("Your session has ended. Sign in again.") from None


def _count_call(caller: Caller) -> None:
    settings, now = get_settings(), int(time.monotonic())
    limit = settings.rate_limit if caller.user is None else settings.listener_rate_limit
    second, calls = _calls.get(caller.key_id, (now, 0))
    calls = calls + 1 if second == now else 1
    _calls[caller.key_id] = now, calls
    if calls > limit:
        raise TooFrequent(f"This key is over its limit of {limit} requests a second. Slow down and retry.")
