from pathlib import Path

from fastapi import Depends, Request, Response
from fastapi.responses import FileResponse

from segue.admin.keys.routes import Identity
from segue.core.errors import NotFound, Unauthorized
from segue.http.callers import find_caller, identify
from segue.http.fields import Body
from segue.http.guard import allow, make_router
from segue.server.console.session import end_session, refuse_other_sites, start_session

router = make_router("Console", in_docs=False)

STATIC = Path(__file__).with_name("static")
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# A request picks from this table, so no name that it gives is ever used as a path.
FILES = {
    file.relative_to(STATIC).as_posix(): file for file in STATIC.rglob("*") if file.suffix in MEDIA_TYPES
}
POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "media-src 'self' blob:",  # A dropped clip plays from the browser's own memory.
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy allowed, the browser refuses to parse any string as markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
HEADERS = {
    "Content-Security-Policy": "; ".join(POLICY),
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class SignIn(Body):
    key: str


@router.get("/")
@allow("public", any_parameters=True)
async def console_page() -> FileResponse:
    return await static_file("console.html")


@router.get("/docs")
@allow("public", any_parameters=True)
async def reference_page() -> FileResponse:
    return await static_file("reference.html")


@router.get("/console/static/{name:path}")
@allow("public")
async def static_file(name: str) -> FileResponse:
    if name not in FILES:
        raise NotFound("The console has no such file.")
    return FileResponse(FILES[name], headers=HEADERS, media_type=MEDIA_TYPES[FILES[name].suffix])


@router.get("/console/session")
@allow("public")
async def read_session(request: Request, response: Response) -> Identity | None:
    """Null when signed out, which for the page that asks is no error."""
    response.headers["Cache-Control"] = "no-store"
    try:
        caller = await identify(request)
    except Unauthorized:
        return None
    return Identity(scope=caller.scope, user=caller.user)


@router.post("/console/session", status_code=204, dependencies=[Depends(refuse_other_sites)])
@allow("public")
async def sign_in(body: SignIn, request: Request, response: Response) -> None:
    key = body.key.strip()
    if await find_caller(key) is None:
        raise Unauthorized("This key is unknown or was revoked. Check that you copied all of it.")
    start_session(request, response, key)


@router.delete("/console/session", status_code=204, dependencies=[Depends(refuse_other_sites)])
@allow("public")
async def sign_out(response: Response) -> None:
    end_session(response)
