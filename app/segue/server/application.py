"""The FastAPI application: every feature's routes, and their OpenAPI description."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException
from starlette.routing import Route

from segue.core.errors import Problem
from segue.core.settings import get_settings
from segue.core.units import HOUR_S
from segue.http.guard import GuardedRoute
from segue.http.problems import reply_to_failure
from segue.recommend.lists.direct import DirectRoute
from segue.recommend.lists.playlists import PLAYLIST_HEADERS
from segue.recommend.placements import recording
from segue.server import openapi
from segue.server.middleware import Envelope, Shortcut
from segue.server.routers import ROUTERS
from segue.server.wiring import wire

EXPOSED_HEADERS = ["Location", "Retry-After", "Content-Range", "X-Request-Id", *PLAYLIST_HEADERS]


class Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if not self.openapi_schema:
            routes = (route for route in self.routes if isinstance(route, GuardedRoute))
            openapi.complete(super().openapi(), (route for route in routes if route.include_in_schema))
        return super().openapi()


@asynccontextmanager
async def _lifespan(_app: FastAPI) -> AsyncIterator[None]:
    yield
    recording.flush()


def create_app() -> FastAPI:
    wire()
    routes = [route for router in ROUTERS for route in router.routes]
    if unguarded := [route for route in routes if not isinstance(route, GuardedRoute)]:
        raise TypeError(f"These routes are not on a router from make_router(): {unguarded}")
    app = Application(
        title="Segue",
        summary="Music recommendations from what people play and how songs sound.",
        version=version("segue"),
        routes=routes,
        lifespan=_lifespan,
        servers=[{"url": url}] if (url := get_settings().public_url) else None,
        # The console serves /docs, as FastAPI's own pages load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers=dict.fromkeys((Problem, HTTPException, RequestValidationError), reply_to_failure),
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.add_middleware(Shortcut, routes=[route for route in routes if isinstance(route, DirectRoute)])
    app.add_middleware(Envelope, paths=[route.path for route in app.routes if isinstance(route, Route)])
    if origins := get_settings().cors_origins:
        # Outermost, so that errors can be read too. Other origins send keys, and never the console's cookie.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["Authorization", "Range"],
            expose_headers=EXPOSED_HEADERS,
            max_age=HOUR_S,
        )
    return app
