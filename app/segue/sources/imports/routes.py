from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Response, UploadFile

from segue.core.errors import Forbidden
from segue.core.settings import get_settings
from segue.core.units import MEGABYTE
from segue.core.values import MAX_ID_CHARS, tidy_name
from segue.db.transactions import reading
from segue.http.fields import Id
from segue.http.guard import CurrentCaller, allow, make_router
from segue.http.jobs import JobReply, accepted
from segue.http.paging import Page, Paging
from segue.http.uploads import storing
from segue.jobs.kinds import Kind
from segue.jobs.service import enqueue
from segue.library.listeners.service import find_users, get_user
from segue.sources.imports.jobs import IMPORT_HISTORY, IMPORT_PLAYS, IMPORT_SONGS
from segue.sources.imports.unmatched import Unmatched, list_unmatched

router = make_router("Imports")

MAX_IMPORT = get_settings().max_import_mb * MEGABYTE


async def _dialect(
    encoding: Annotated[
        str | None,
        Query(pattern=r"^[A-Za-z0-9_-]{1,32}$", description="Such as `cp1250`. By default it is detected."),
    ] = None,
    dates: Annotated[
        Literal["dmy", "mdy"] | None, Query(description="How to read 01/02/2024, if the file leaves it open.")
    ] = None,
) -> dict[str, Any]:
    return {"encoding": encoding, "dates": dates}


Dialect = Annotated[dict[str, Any], Depends(_dialect)]


def _accept(
    kind: Kind, file: UploadFile, params: dict[str, Any], response: Response, user: str | None = None
) -> JobReply:
    """A listener who is new is made only once the file has been read."""
    params |= {"file_name": tidy_name(file.filename or "")[:MAX_ID_CHARS]}
    with storing(file) as (db, name):
        user_key = find_users(db, [user]).get(user) if user else None
        return accepted(enqueue(db, kind, params, file=name, user_key=user_key), response)


@router.post("/imports/songs", status_code=202)
@allow("write", max_body=MAX_IMPORT)
def import_songs(
    file: UploadFile,
    dialect: Dialect,
    response: Response,
    mode: Annotated[
        Literal["merge", "replace"],
        Query(
            description="`merge`: only filled cells change a song. `replace`: the file is the whole "
            "catalogue, so empty cells clear their fields and songs that it leaves out are withdrawn."
        ),
    ] = "merge",
    dry_run: Annotated[bool, Query(description="Count what would change, and change nothing.")] = False,
    force: Annotated[
        bool, Query(description="Replace even if that withdraws most of the catalogue.")
    ] = False,
) -> JobReply:
    """A table (CSV, TSV, JSON Lines, Parquet or .xlsx) with `id` and any song fields."""
    params = dialect | {"mode": mode, "dry_run": dry_run, "force": force}
    return _accept(IMPORT_SONGS, file, params, response)


@router.post("/imports/plays", status_code=202)
@allow("write", max_body=MAX_IMPORT)
def import_plays(
    file: UploadFile,
    dialect: Dialect,
    response: Response,
    source: Annotated[
        str | None,
        Query(min_length=1, max_length=64, pattern=r"^[^\x00-\x1f]*$", description="Where they came from."),
    ] = None,
) -> JobReply:
    """A table of user, song and optionally plays or a time. A count replaces the pair's earlier count from
    the same `source`, so a repeat changes nothing and different sources add up."""
    return _accept(IMPORT_PLAYS, file, dialect | {"source": source}, response)


@router.post("/imports/history", status_code=202)
@allow("write", listeners=True, max_body=MAX_IMPORT)
def import_history(
    file: UploadFile,
    user: Id,
    dialect: Dialect,
    caller: CurrentCaller,
    response: Response,
    create_songs: Annotated[
        bool, Query(description="Make a song for each listen that matches none.")
    ] = False,
) -> JobReply:
    """An export of Last.fm, Libre.fm, ListenBrainz, Spotify, Apple Music, YouTube Music, Deezer, Maloja or
    Rockbox, or a table of artist, title and time. A listen that matches no song is kept, and counts once the
    song arrives."""
    caller.must_be(user)
    if create_songs and caller.user is not None:
        raise Forbidden("`create_songs` changes the catalogue, so it needs a key for the whole service.")
    params = dialect | {"user": user, "create_songs": create_songs}
    return _accept(IMPORT_HISTORY, file, params, response, user)


@router.get("/users/{user}/unmatched")
@allow("read", listeners=True)
def read_unmatched(user: Id, paging: Paging) -> Page[Unmatched]:
    """What this listener has played that the catalogue lacks, most played first."""
    with reading() as db:
        return list_unmatched(db, get_user(db, user).key, paging)
