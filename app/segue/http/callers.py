"""Who is calling: the key in a request's header or session cookie."""

import hashlib
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import cache, lru_cache
from hmac import compare_digest
from typing import Literal, get_args

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security.utils import get_authorization_scheme_param
from sqlalchemy import ColumnElement, select

from segue.core.errors import Forbidden, TooFrequent, Unauthorized
from segue.core.secrets import admin_key
from segue.core.settings import get_settings
from segue.db.holds import refuse_if_held
from segue.db.tables import users
from segue.db.transactions import reading
from segue.http import sessions
from segue.http.tables import keys

Scope = Literal["read", "write", "admin"]
SCOPES: tuple[Scope, ...] = get_args(Scope)

# A process trusts what it has read of a key for this long, and revoking one waits as long before it answers.
TRUST_S = 0.5
MOST_TRUSTED = 10_000
UNKNOWN_KEY = "This key is unknown or was revoked, or it has expired."


@dataclass(frozen=True)
class Caller:
    key_id: int
    scope: Scope
    digest: str = field(repr=False)
    user: str | None = None
    user_key: int | None = None
    expires_at: float | None = None
    no_audio: bool = False

    def has(self, scope: Scope) -> bool:
        return SCOPES.index(self.scope) >= SCOPES.index(scope)

    def must_be(self, user: str) -> None:
        if self.user not in (None, user):
            raise Forbidden("Your key is bound to another listener.")

    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= time.time()


_trusted: dict[str, tuple[Caller, float]] = {}


def digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


async def identify(request: Request) -> Caller:
    key = key_in_header(request)
    caller = await find_caller(await sessions.key_in_cookie(request) if key is None else key)
    if caller is None:
        raise Unauthorized(f"{UNKNOWN_KEY} An admin can make one with `segue keys create`.")
    count_call(caller)
    return caller


async def find_caller(key: str) -> Caller | None:
    hashed, now = digest(key), time.monotonic()
    if compare_digest(hashed, _first_admin().digest):
        return _first_admin()
    if (entry := _trusted.get(hashed)) and now - entry[1] < TRUST_S and not entry[0].has_expired():
        return entry[0]
    if caller := await run_in_threadpool(_look_up, keys.c.digest == hashed):
        if len(_trusted) >= MOST_TRUSTED:
            _trusted.clear()
        _trusted[hashed] = caller, now
    return caller


async def find_caller_by_id(key_id: int) -> Caller | None:
    return await run_in_threadpool(_look_up, keys.c.id == key_id) if key_id else _first_admin()


@cache
def _first_admin() -> Caller:
    return Caller(key_id=0, scope="admin", digest=digest(admin_key()))


def _look_up(which: ColumnElement[bool]) -> Caller | None:
    query = select(keys.c.id.label("key_id"), users.c.id.label("user")).where(which)
    query = query.add_columns(*keys.c["scope", "digest", "user_key", "expires_at", "no_audio"])
    with reading() as db:
        row = db.execute(query.outerjoin(users, users.c.key == keys.c.user_key)).first()
        if row is None:
            # A restore may yet bring the key, and a player that gets a 401 drops its scrobble for good.
            refuse_if_held(db)
            return None
    caller = Caller(**row._asdict())
    return None if caller.has_expired() else caller


def key_in_header(request: Request) -> str | None:
    scheme, key = get_authorization_scheme_param(request.headers.get("authorization"))
    # `Token` is how ListenBrainz clients say it.
    return key.strip() if scheme.lower() in ("bearer", "token") else None


@lru_cache(maxsize=1)
def _calls_in(_second: int) -> Counter[int]:
    """By key."""
    return Counter()


def count_call(caller: Caller) -> None:
    settings, calls = get_settings(), _calls_in(int(time.monotonic()))
    limit = settings.rate_limit if caller.user is None else settings.listener_rate_limit
    calls[caller.key_id] += 1
    if calls[caller.key_id] > limit:
        raise TooFrequent(f"This key is over its limit of {limit} requests a second. Slow down and retry.")
