from typing import Annotated, Literal

from fastapi import Response
from pydantic import Field

from segue.core.errors import NotFound
from segue.db.transactions import writing
from segue.http.fields import Body, Id, example
from segue.http.guard import allow, make_router
from segue.http.jobs import JobReply, accepted
from segue.jobs.service import enqueue
from segue.library.listeners.service import find_users
from segue.recommend.rebuilds.jobs import REBUILD

router = make_router("Jobs")


class RebuildRequest(Body):
    model_config = example({"users": ["u1"], "method": "umda"})

    users: Annotated[list[Id], Field(min_length=1, max_length=10_000)] | None = None
    method: Literal["permutation", "umda"] | None = None


@router.post("/rebuilds", status_code=202)
@allow("write")
def start_rebuild(response: Response, request: RebuildRequest | None = None) -> JobReply:
    """With no body: every stale profile, and the ranking snapshot. With one: just those profiles.

    New data schedules a rebuild by itself; this forces one now."""
    params: dict[str, object] = {"method": request.method} if request and request.method else {}
    with writing() as db:
        if request and request.users:
            keys = find_users(db, request.users)
            if unknown := [user for user in request.users if user not in keys]:
                raise NotFound(f"There is no listener {unknown[0]!r}.")
            params["users"] = sorted(keys.values())
        return accepted(enqueue(db, REBUILD, params, once=True), response)
