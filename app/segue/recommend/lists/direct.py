"""A shortcut past FastAPI's parameter handling, which takes longer than the ranking does."""

from collections.abc import Callable, Coroutine
from functools import lru_cache, partial
from inspect import iscoroutinefunction
from typing import Any, TypeVar, get_origin, get_type_hints

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, TypeAdapter, ValidationError
from starlette.datastructures import QueryParams

from segue.http.fields import Id
from segue.http.guard import GuardedRoute
from segue.recommend.lists.playlists import LIST

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

QUERIES_KEPT, LONGEST_KEPT = 2000, 500
_ID = TypeAdapter(Id)


def list_route(router: APIRouter, path: str) -> Callable[[Endpoint], Endpoint]:
    """In place of `router.get`, for an endpoint of `(the path's one id, options, request)`."""

    def add(endpoint: Endpoint) -> Endpoint:
        router.add_api_route(path, endpoint, route_class_override=DirectRoute, **LIST)
        return endpoint

    return add


def _reader_of(model: type[BaseModel]) -> Callable[[bytes], BaseModel]:
    repeatable = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}

    def read(query_string: bytes) -> BaseModel:
        given = QueryParams(query_string)
        return model.model_validate(
            {name: given.getlist(name) if name in repeatable else given[name] for name in given}
        )

    kept = lru_cache(QUERIES_KEPT)(read)
    return lambda query_string: (kept if len(query_string) <= LONGEST_KEPT else read)(query_string)


class _Direct(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        [name], read_options = self.param_convertors, _reader_of(get_type_hints(self.endpoint)["options"])
        answer: Any = self.endpoint
        if not iscoroutinefunction(answer):
            answer = partial(run_in_threadpool, answer)

        async def handle(request: Request) -> Response:
            place: tuple[str, ...] = ("path", name)
            try:
                named = _ID.validate_python(request.scope["path_params"][name])
                place = ("query",)
                options = read_options(request.scope["query_string"])
            except ValidationError as error:
                faults = [fault | {"loc": (*place, *fault["loc"])} for fault in error.errors()]
                raise RequestValidationError(faults) from None
            response: Response = await answer(named, options, request)
            return response

        return handle


class DirectRoute(GuardedRoute, _Direct):
    """The guard runs first, as on every route."""
