import time
from typing import Annotated, Any

from fastapi import Query, Response
from sqlalchemy import delete, select

from segue.core.errors import Invalid
from segue.core.units import MEGABYTE
from segue.db.transactions import reading, writing
from segue.db.upserts import upsert_row
from segue.http.fields import Id
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.paging import Page
from segue.library.songs.service import no_such_song
from segue.recommend.lists.playlists import json_reply
from segue.recommend.lists.schemas import Steering
from segue.recommend.placements.definitions import TRUST_S, get_placement
from segue.recommend.placements.recording import wait_for_records
from segue.recommend.placements.schemas import (
    Batch,
    BatchReply,
    End,
    NamedPlacement,
    Placement,
    PlacementReport,
    Start,
)
from segue.recommend.placements.tables import placements

router = make_router("Placements")

# A page of shelves needs no more, and a listener's key is counted by the call.
MOST_FOR_A_LISTENER = 50


@router.post("/recommendations/batch", response_model=BatchReply)
@allow("read", listeners=True, max_body=16 * MEGABYTE)
def recommend_in_batch(body: Batch, caller: CurrentCaller) -> Response:
    """Many lists at once: a page of shelves, or one list each for many listeners."""
    from segue.recommend.placements.batches import draw_batch

    if caller.user and len(body.requests) > MOST_FOR_A_LISTENER:
        raise Invalid(f"requests: A listener's key can ask for {MOST_FOR_A_LISTENER} lists at a time.")
    for number, request in enumerate(body.requests):
        if request.user is not None:
            caller.must_be(request.user)
        if request.format != "json":
            raise Invalid(f"requests.{number}.format: A batch's lists are always JSON.")
    return json_reply({"lists": draw_batch(body.requests, caller, distinct=body.distinct)})


@router.get("/placements", response_model_exclude_unset=True)
@allow("read")
def list_placements() -> Page[NamedPlacement]:
    with reading() as db:
        rows = db.execute(select(placements).order_by(placements.c.name))
        return Page(items=[NamedPlacement(name=row.name, **row.definition) for row in rows], next_cursor=None)


@router.put("/placements/{name}", response_model_exclude_unset=True)
@allow("write")
def define_placement(name: Id, placement: Placement) -> NamedPlacement:
    """Make or replace a placement. By the time this answers, every server goes by it."""
    for options in (placement.options, *(variant.options for variant in placement.variants)):
        _check(options)
    # Options that were left out stay so, and take each route's own defaults.
    stored: dict[str, Any] = Placement().model_dump() | {"options": {}}
    stored |= placement.model_dump(mode="json", exclude_unset=True)
    with writing() as db:
        replaced = db.scalar(select(placements.c.name).where(placements.c.name == name))
        row = {"name": name, "definition": stored, "created_at": time.time()}
        upsert_row(db, placements, row, update=["definition"])
    if replaced:
        time.sleep(TRUST_S)
    return NamedPlacement(name=name, **stored)


@router.get("/placements/{name}", response_model_exclude_unset=True)
@allow("read")
def read_placement(name: Id) -> NamedPlacement:
    with reading() as db:
        return NamedPlacement(name=name, **get_placement(db, name).definition)


@router.delete("/placements/{name}", status_code=204)
@allow("write")
def remove_placement(name: Id) -> None:
    """Lists that name it are refused from then on, and a new one of its name starts with an empty report."""
    with writing() as db:
        get_placement(db, name)
        db.execute(delete(placements).where(placements.c.name == name))
    time.sleep(TRUST_S)


@router.get("/placements/{name}/report")
@allow("read")
def report_on_placement(
    name: Id,
    start: Annotated[Start | None, Query(alias="from", description="A time, or the first day.")] = None,
    to: Annotated[End | None, Query(description="A time, or the last day.")] = None,
) -> PlacementReport:
    """How often each variant's lists were played."""
    from segue.recommend.placements.report import build_report

    if start and to and to <= start:
        raise Invalid("to: It must be later than `from`.")
    wait_for_records()
    return build_report(name, start.timestamp() if start else 0, to.timestamp() if to else time.time())


def _check(options: Steering) -> None:
    """A slip here would fail, or go unseen, in every list of the app."""
    from segue.recommend.lists.service import recommend

    if options.model_fields_set and (unknown := recommend(None, options)["unknown_songs"]):
        raise Invalid(no_such_song(unknown[0]))
