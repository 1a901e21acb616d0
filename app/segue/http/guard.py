"""Who may call a route, and with how much. All of it is checked before the body is read."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import unquote

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from starlette.types import Message, Receive

from segue.core.errors import Forbidden, Invalid, TooLarge
from segue.core.units import MEGABYTE
from segue.db.holds import refuse_if_held
from segue.db.transactions import reading
from segue.http.callers import Caller, Scope, identify
from segue.http.links import SIGNATURE, identify_signer

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


@dataclass(frozen=True)
class Access:
    scope: Scope | Literal["public"] = "admin"
    listeners: bool = False
    max_body: int = MEGABYTE
    any_parameters: bool = False
    signed_links: bool = False


def allow(
    scope: Scope | Literal["public"],
    *,
    listeners: bool = False,
    max_body: int = MEGABYTE,
    any_parameters: bool = False,
    signed_links: bool = False,
) -> Callable[[Endpoint], Endpoint]:
    """Open a route to keys of this scope or a wider one. A route without it is for admins alone.

    With `listeners`, keys bound to one listener may call it too. A `{user}` in the path must then be that
    listener; a route that takes a listener some other way calls `caller.must_be(user)`. With `signed_links`,
    a signature for the `{song}` in the path stands in for the key that signed it.
    """

    access = Access(scope, listeners, max_body, any_parameters, signed_links)

    def mark(endpoint: Endpoint) -> Endpoint:
        endpoint.access = access  # type: ignore[attr-defined]
        return endpoint

    return mark


class GuardedRoute(APIRoute):
    @property
    def access(self) -> Access:
        return getattr(self.endpoint, "access", Access())

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, access = super().get_route_handler(), self.access
        in_path = set(self.param_convertors)
        parameters = {field.validation_alias or field.alias for field in get_flat_params(self.dependant)}

        spelled = {name.encode() for name in parameters - in_path}

        def plainly_known(query: bytes) -> bool:
            return spelled.issuperset(pair.partition(b"=")[0] for pair in query.split(b"&"))

        async def guarded(request: Request) -> Response:
            scope = request.scope
            # The middleware left these encoded, so that a slash in an id does not steer the routing.
            scope["path_params"] = {name: unquote(value) for name, value in request.path_params.items()}
            if access.scope != "public":
                if access.signed_links and SIGNATURE in request.query_params:
                    caller = await identify_signer(
                        request.query_params[SIGNATURE], request.path_params["song"]
                    )
                else:
                    caller = await identify(request)
                scope["caller"] = caller
                authorise(caller, access, request.path_params.get("user"))
            if scope["query_string"] and not (access.any_parameters or plainly_known(scope["query_string"])):
                _refuse_unknown(set(request.query_params), parameters - in_path)
            if request.method != "GET":
                length = int(request.headers.get("content-length", 0))
                if length > access.max_body:
                    raise TooLarge(_too_large(access.max_body))
                if length > MEGABYTE and access.scope != "read":
                    await run_in_threadpool(_refuse_upload_if_held)
                request = Request(scope, _limited(request.receive, access.max_body))
            return await handle(request)

        return guarded


def make_router(tag: str, *, in_docs: bool = True) -> APIRouter:
    # A body with no Content-Type is read as JSON. Cookies have a cross-site check of their own.
    return APIRouter(
        route_class=GuardedRoute,
        tags=[tag],
        include_in_schema=in_docs,
        strict_content_type=False,
        # Generated clients name their methods after it.
        generate_unique_id_function=lambda route: route.name,
    )


def authorise(caller: Caller, access: Access, user: str | None) -> None:
    if access.scope != "public" and not caller.has(access.scope):
        raise Forbidden(f"This needs a key with the scope '{access.scope}'; yours has '{caller.scope}'.")
    if caller.user is not None and not access.listeners:
        raise Forbidden("This needs a key for the whole service; yours is bound to one listener.")
    if user is not None:
        caller.must_be(user)


def _refuse_upload_if_held() -> None:
    """Its transaction would refuse it too, but only once it had all been sent."""
    with reading() as db:
        refuse_if_held(db)


def _refuse_unknown(given: set[str], known: set[str]) -> None:
    for name in sorted(given - known):
        close = get_close_matches(name[:100], known, n=1)
        takes = f"This route takes {', '.join(sorted(known)) or 'none'}."
        raise Invalid(
            f"Unknown parameter {name[:100]!r}. " + (f"Did you mean {close[0]!r}?" if close else takes)
        )


def _limited(receive: Receive, limit: int) -> Receive:
    """A chunked body states no length, so it is counted as it arrives."""
    seen = 0

    async def counted() -> Message:
        nonlocal seen
        message = await receive()
        seen += len(message.get("body", b""))
        if seen > limit:
            # The one kind of error that FastAPI lets through while it parses a body.
            raise HTTPException(TooLarge.status, _too_large(limit))
        return message

    return counted


def _too_large(limit: int) -> str:
    return f"The body is over this route's limit of {limit / MEGABYTE:g} MB. Send less at a time."


async def _current_caller(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


CurrentCaller = Annotated[Caller, Depends(_current_caller)]
