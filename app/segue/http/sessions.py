"""The console's sessions. A cookie holds the session's id and the caller's key, encrypted, and is good only
while the database has that id."""

import secrets
import time
from contextlib import suppress

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import delete, insert, select

from segue.core.encryption import Undecryptable, decrypt, encrypt
from segue.core.errors import Forbidden, Unauthorized
from segue.core.units import DAY_S
from segue.db.transactions import reading, writing
from segue.http.tables import sessions

SESSION_COOKIE = "segue_session"
SESSION_S = 30 * DAY_S
# A page on another site cannot send this header without a preflight, which Segue never grants for it.
SESSION_HEADER = "X-Segue-Console"


def refuse_other_sites(request: Request) -> None:
    if SESSION_HEADER not in request.headers:
        raise Forbidden(
            f"Signing in or out, or a change with the console's cookie, needs the header {SESSION_HEADER}."
        )


def start_session(request: Request, response: Response, key: str) -> None:
    session, now = secrets.token_hex(16), time.time()
    replaced, _ = _read_cookie(request)
    with writing(despite_hold=True) as db:
        db.execute(
            delete(sessions).where((sessions.c.created_at < now - SESSION_S) | (sessions.c.id == replaced))
        )
        db.execute(insert(sessions), {"id": session, "created_at": now})
    # Behind a proxy that ends TLS, only the Origin shows which scheme the browser used.
    secure = request.headers.get("origin", str(request.url)).startswith("https:")
    cookie = encrypt(f"{session} {key}")
    response.set_cookie(
        SESSION_COOKIE, cookie, max_age=SESSION_S, secure=secure, httponly=True, samesite="strict"
    )


def end_session(request: Request, response: Response) -> None:
    if session := _read_cookie(request)[0]:
        with writing(despite_hold=True) as db:
            db.execute(delete(sessions).where(sessions.c.id == session))
    response.delete_cookie(SESSION_COOKIE, httponly=True, samesite="strict")


async def key_in_cookie(request: Request) -> str:
    if SESSION_COOKIE not in request.cookies:
        raise Unauthorized("Send an API key, as the header 'Authorization: Bearer KEY'.")
    if request.method not in ("GET", "HEAD"):
        refuse_other_sites(request)
    session, key = _read_cookie(request)
    if not await run_in_threadpool(_is_open, session):
        raise Unauthorized("Your session has ended. Sign in again.")
    return key


def _read_cookie(request: Request) -> tuple[str, str]:
    """The session's id and its key, or empty text."""
    with suppress(Undecryptable):
        session, _, key = decrypt(request.cookies.get(SESSION_COOKIE, ""), max_age_s=SESSION_S).partition(" ")
        return (session, key) if key else ("", "")
    return "", ""


def _is_open(session: str) -> bool:
    with reading() as db:
        return db.scalar(select(sessions.c.id).where(sessions.c.id == session)) is not None
