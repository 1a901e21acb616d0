from importlib.resources import files
from pathlib import Path

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from segue.admin.keys.routes import Identity
from segue.core.errors import NotFound, Unauthorized
from segue.http.callers import UNKNOWN_KEY, find_caller, identify
from segue.http.fields import Body
from segue.http.guard import allow, make_router
from segue.http.sessions import end_session, refuse_other_sites, start_session

router = make_router("Console", in_docs=False)

STATIC = Path(__file__).with_name("static")
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# A request picks from this table, so no name that it gives is ever used as a path.
FILES = {
    file.relative_to(STATIC).as_posix(): file for file in STATIC.rglob("*") if file.suffix in MEDIA_TYPES
}
SWAGGER_UI = Path(str(files("fastapi_swagger.resources")))
FILES |= {name: SWAGGER_UI / name for name in ("swagger-ui-bundle.js", "swagger-ui.css")}
OWN_FILES_ONLY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    # A dropped clip plays from the browser's own memory.
    "media-src 'self' blob:; "
)
# With no Trusted Types policy allowed, the browser refuses to parse any string as markup.
CONSOLE_POLICY = OWN_FILES_ONLY + "img-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'"
# Swagger UI renders Markdown, and its style sheet holds its icons.
REFERENCE_POLICY = OWN_FILES_ONLY + "img-src 'self' data:"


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
    headers = {
        "Content-Security-Policy": REFERENCE_POLICY if name == "reference.html" else CONSOLE_POLICY,
        "Referrer-Policy": "same-origin",
        "Cache-Control": "no-cache",
    }
    return FileResponse(FILES[name], headers=headers, media_type=MEDIA_TYPES[FILES[name].suffix])


@router.get("/console/session")
@allow("public")
async def read_session(request: Request, response: Response) -> Identity | None:
    """Null when signed out, which for the page that asks is no error."""
    response.headers["Cache-Control"] = "no-store"
    try:
        caller = await identify(request)
    except Unauthorized:
        return None
    return Identity.of(caller)


@router.post("/console/session", status_code=204, dependencies=[Depends(refuse_other_sites)])
@allow("public")
async def sign_in(body: SignIn, request: Request, response: Response) -> None:
    key = body.key.strip()
    if await find_caller(key) is None:
        raise Unauthorized(f"{UNKNOWN_KEY} Check that you copied all of it.")
    await run_in_threadpool(start_session, request, response, key)


@router.delete("/console/session", status_code=204, dependencies=[Depends(refuse_other_sites)])
@allow("public")
def sign_out(request: Request, response: Response) -> None:
    end_session(request, response)
