import time
from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import Field
from sqlalchemy import Connection, exists, select

from segue.admin.listeners.erasing import erase_user
from segue.admin.listeners.export import ListenerExport, write_export
from segue.admin.listeners.merging import merge_user
from segue.core.units import MEGABYTE
from segue.db.transactions import writing
from segue.http.callers import TRUST_S
from segue.http.fields import Body, Id, example
from segue.http.guard import allow, make_router
from segue.http.jobs import accepted
from segue.http.tables import keys
from segue.library.listeners.routes import read_user
from segue.library.listeners.schemas import ListenerSummary
from segue.library.listeners.service import get_user
from segue.recommend.placements.recording import wait_for_records

router = make_router("Listeners")


class ListenerMerge(Body):
    model_config = example({"into": "u1"})

    into: Id = Field(description="The account. It is made if need be.")


@router.delete("/users/{user}", status_code=204)
@allow("write", listeners=True)
def remove_user(user: Id, response: Response) -> None:
    """Erase a listener from every table at once, keys included. `Location` names the job that then clears
    them from the service's files, and removes the songs that only their history made."""
    wait_for_records()
    with writing() as db:
        listener = get_user(db, user)
        had_keys = _has_keys(db, listener.key)
        accepted(erase_user(db, listener), response)
    if had_keys:
        time.sleep(TRUST_S)


@router.post("/users/{user}/merge")
@allow("write")
def merge_users(user: Id, body: ListenerMerge) -> ListenerSummary:
    """Move a visitor's history to the account that they have signed up for, and answer with the account.
    The visitor is gone afterwards, and their keys with them."""
    wait_for_records()
    with writing() as db:
        visitor = get_user(db, user)
        had_keys = _has_keys(db, visitor.key)
        merge_user(db, visitor, body.into)
    if had_keys:
        time.sleep(TRUST_S)
    return read_user(body.into)


@router.get("/users/{user}/export", response_model=ListenerExport)
@allow("read", listeners=True)
def export_user(user: Id) -> Response:
    """All that is kept about a listener, but for passwords and tokens. `POST /imports/history` takes it."""
    wait_for_records()
    # Through a file that has no name, so that a slow reader holds neither memory nor the database.
    with ExitStack() as undo:
        file = undo.enter_context(TemporaryFile())
        write_export(user, file)
        undo.pop_all()

    def blocks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(MEGABYTE), b"")

    length = {"Content-Length": str(file.tell())}
    return StreamingResponse(blocks(), headers=length, media_type="application/json")


def _has_keys(db: Connection, user_key: int) -> bool:
    """Servers go on trusting a key for a moment after it has gone."""
    return bool(db.scalar(select(exists().where(keys.c.user_key == user_key))))
