"""A shortcut past FastAPI's parameter handling, which takes longer than the ranking does."""

from collections.abc import Callable, Coroutine
from functools import lru_cache
from typing import Any, get_origin

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import QueryParams

from segue.http.fields import Id
from segue.http.guard import GuardedRoute
from segue.recommend.lists.schemas import PageOptions

_ID = TypeAdapter(Id)
_REPEATABLE = {
    name for name, field in PageOptions.model_fields.items() if get_origin(field.annotation) is list
}


@lru_cache(maxsize=128)
def _options(query_string: bytes) -> PageOptions:
    given = QueryParams(query_string)
    return PageOptions.model_validate(
        {name: given.getlist(name) if name in _REPEATABLE else given[name] for name in given}
    )


class _Direct(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        async def handle(request: Request) -> Response:
            place: tuple[str, ...] = ("path", "user")
            try:
                user = _ID.validate_python(request.scope["path_params"]["user"])
                place = ("query",)
                options = _options(request.scope["query_string"])
            except ValidationError as error:
                faults = [fault | {"loc": (*place, *fault["loc"])} for fault in error.errors()]
                raise RequestValidationError(faults) from None
            response: Response = await self.endpoint(user, options, request)
            return response

        return handle


class DirectRoute(GuardedRoute, _Direct):
    """For an endpoint of `(user, options, request)`. The guard runs first, as on every route."""
