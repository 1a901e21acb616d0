"""All that is stored of one listener, as JSON. Every personal table is in it, whenever it was added."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import IO, Any

import orjson
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, Select, Table, func, select

from segue.admin.listeners.erasing import PERSONAL_TABLES
from segue.db.backups import reading_one_moment
from segue.db.dialect import among
from segue.db.tables import plays, songs
from segue.http.fields import Timestamp
from segue.library.listeners.service import get_user
from segue.library.songs.vectors import unpack

ROWS_AT_A_TIME = 2000
CREDENTIALS = {"credential", "digest", "made_by"}
# Columns that say nothing about the listener.
BOOKKEEPING = {"key", "user_key", "song_key", "subject", "lookup", "other_lookup", "revision"}
BOOKKEEPING |= {"worker", "pid", "file", "checkpoint", "stalls_at"}


class ExportedSong(BaseModel):
    song: str
    artist: str | None
    title: str | None
    plays: int
    imported: int = Field(description="The plays that came as counts, from tables.")
    synced: int = Field(description="The count on the listener's own server.")
    skips: int
    rating: int | None = Field(description="The explicit rating.")
    last_played: Timestamp | None


class ExportedListen(BaseModel):
    song: str | None
    at: Timestamp | None
    source: str
    artist: str | None
    title: str | None
    album: str | None
    mbid: str | None
    ms_played: int | None
    skipped: bool


class ListenerExport(BaseModel):
    """It also has the listener's `rules`, and a list for each other kind of record, such as `mixes`."""

    model_config = ConfigDict(extra="allow")

    user: str
    created_at: Timestamp
    songs: list[ExportedSong]
    listens: list[ExportedListen]


def write_export(user_id: str, file: IO[bytes]) -> None:
    """One record a line, so that a large file can still be searched."""
    with reading_one_moment() as db:
        user = get_user(db, user_id)
        head = {str(name): value for name, value in user._mapping.items() if name not in {*BOOKKEEPING, "id"}}
        file.write(_encode({"user": user.id, **head}).removesuffix(b"}"))
        for table in PERSONAL_TABLES:
            file.write(b',\n"%b":[' % section_of(table).encode())
            for number, lines in enumerate(_encoded_rows(db, table, user.key)):
                file.write((b",\n" if number else b"\n") + lines)
            file.write(b"]")
        file.write(b"}\n")


def section_of(table: Table) -> str:
    return "songs" if table is plays else table.name


def _encoded_rows(db: Connection, table: Table, user_key: int) -> Iterator[bytes]:
    query = _query(table).where(table.c.user_key == user_key)
    result = db.execute(query, execution_options={"yield_per": ROWS_AT_A_TIME})
    names = list(map(str, result.keys()))
    for rows in result.partitions(ROWS_AT_A_TIME):
        records = [dict(zip(names, row, strict=True)) for row in rows]
        if "song_keys" in names:
            _name_songs(db, records)
        yield b",\n".join(map(_encode, records))


def _name_songs(db: Connection, records: list[dict[str, Any]]) -> None:
    lists = [list(map(int, record.pop("song_keys").split())) for record in records]
    named = select(songs.c.key, songs.c.id).where(among(db, songs.c.key, set().union(*lists)))
    ids = dict(db.execute(named).all())
    for record, keys in zip(records, lists, strict=True):
        record["songs"] = [ids[key] for key in keys]


def _query(table: Table) -> Select[*tuple[Any, ...]]:
    columns: dict[str, Any] = {c.name: c for c in table.c if c.name not in CREDENTIALS | BOOKKEEPING}
    if "song_key" not in table.c:
        return select(*columns.values()).order_by(*table.primary_key)
    order = songs.c["id",] if table is plays else table.primary_key
    if table is plays:
        columns = {"artist": songs.c.artist, "title": songs.c.title} | columns
        columns |= {name: func.nullif(plays.c[name], 0).label(name) for name in ("rating", "last_played")}
    named = select(songs.c.id.label("song"), *columns.values())
    return named.outerjoin_from(table, songs, songs.c.key == table.c.song_key).order_by(*order)


def _encode(record: Mapping[str, Any]) -> bytes:
    times = {
        name: datetime.fromtimestamp(value, UTC)
        for name, value in record.items()
        if value is not None and (name in ("at", "last_played") or name.endswith("_at"))
    }
    # The only bytes are a profile's weights.
    return orjson.dumps({**record, **times}, lambda blob: unpack(blob).tolist(), orjson.OPT_UTC_Z)
