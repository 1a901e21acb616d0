"""The console's session: a cookie that holds the caller's key, encrypted."""

from fastapi import Request, Response

from segue.core.encryption import encrypt
from segue.core.errors import Forbidden
from segue.http.callers import SESSION_COOKIE, SESSION_HEADER, SESSION_S


def refuse_other_sites(request: Request) -> None:
    """Otherwise another site's form could sign a visitor out, or in with a key of its own."""
    if SESSION_HEADER not in request.headers:
        raise Forbidden(f"Signing in or out needs the header {SESSION_HEADER}. Use the console's own page.")


def start_session(request: Request, response: Response, key: str) -> None:
    # Behind a proxy that ends TLS, only the Origin shows which scheme the browser used.
    secure = request.headers.get("origin", str(request.url)).startswith("https:")
    response.set_cookie(
        SESSION_COOKIE, encrypt(key), max_age=SESSION_S, secure=secure, httponly=True, samesite="strict"
    )


def end_session(response: Response) -> None:
    response.delete_cookie(SESSION_COOKIE, httponly=True, samesite="strict")
