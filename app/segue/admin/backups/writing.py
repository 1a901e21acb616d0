"""Writing a backup."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import orjson
import polars as pl
from sqlalchemy import Connection, Table, Text, select, tuple_, type_coerce

from segue.admin.backups import layout
from segue.admin.backups.audio import uploads_in_use
from segue.admin.backups.jobs import archive_name
from segue.core import storage
from segue.db.backups import reading_one_moment
from segue.db.counting import count
from segue.db.tables import Json
from segue.db.transactions import reading
from segue.jobs.running import Job

ROWS_PER_FILE = 100_000
VECTORS_PER_FILE = 10_000


def export(job: Job) -> dict[str, Any]:
    """After a kill it starts again, since the moment that it was copying has gone."""
    with storage.scratch_folder() as folder:
        with ZipFile(folder / "backup.zip", "w", ZIP_DEFLATED, compresslevel=1) as archive:
            # Audio goes first, so that a song deleted meanwhile is either whole or deleted in the tables.
            with reading() as db:
                early = uploads_in_use(db)
                job.progress(0, len(early) + sum(count(db, table) for table in layout.kept_tables()))
            _write_audio(job, archive, early)
            with reading_one_moment() as db:
                audio = uploads_in_use(db)
                _write_audio(job, archive, audio - early)
                tables = _write_tables(job, db, archive)
            manifest = {"segue_backup": layout.FORMAT, "created_at": time.time(), "tables": tables}
            archive.writestr(layout.MANIFEST, orjson.dumps(manifest, option=orjson.OPT_INDENT_2))
        with (folder / "backup.zip").open("rb") as file:
            storage.save(archive_name(job.id), file)
            size = file.tell()
    rows = {name: table["rows"] for name, table in tables.items()}
    return {"url": f"/exports/{job.id}", "bytes": size, "rows": rows, "audio_files": len(audio)}


def _write_audio(job: Job, archive: ZipFile, names: set[str]) -> None:
    for name in sorted(names):
        with suppress(FileNotFoundError), storage.local_path(name) as path:
            archive.write(path, name, ZIP_STORED)
        job.progress(job.done + 1)


def _write_tables(job: Job, db: Connection, archive: ZipFile) -> dict[str, Any]:
    """Returns the manifest's entry for each table."""
    sizes = {table: count(db, table) for table in layout.kept_tables()}
    job.progress(job.done, job.done + sum(sizes.values()))
    tables: dict[str, Any] = {}
    ids: dict[str, list[pl.DataFrame]] = {"user": [], "song": []}
    for table, size in sizes.items():
        entry = tables[str(table.name)] = {"rows": size, "columns": table.c.keys(), "files": []}
        # Beside each key goes its id, for whoever reads the files.
        named = {noun: pl.concat(found) for noun, found in ids.items() if found and f"{noun}_key" in table.c}
        for frame in _pages(db, table):
            if (key := table.autoincrement_column) is not None:
                entry["highest_key"] = frame[key.name][-1]
            if (noun := table.name.removesuffix("s")) in ids:
                ids[noun].append(frame.select(pl.col("key").alias(f"{noun}_key"), pl.col("id").alias(noun)))

            for noun, lookup in named.items():
                if noun not in frame.columns:
                    frame = frame.join(lookup, on=f"{noun}_key", how="left", maintain_order="left")
            suffix = "parquet" if layout.holds_vectors(table) else "csv"
            entry["files"].append(f"{table.name}/{len(entry['files']) + 1:05}.{suffix}")
            archive.writestr(entry["files"][-1], layout.encode(table, frame))
            job.progress(job.done + len(frame))
    return tables


def _pages(db: Connection, table: Table) -> Iterator[pl.DataFrame]:
    columns = [type_coerce(c, Text).label(c.name) if isinstance(c.type, Json) else c for c in table.c]
    size = VECTORS_PER_FILE if layout.holds_vectors(table) else ROWS_PER_FILE
    page = first_page = select(*columns).order_by(*table.primary_key).limit(size)
    while rows := db.execute(page).all():
        yield layout.to_frame(table, rows)
        last = [rows[-1]._mapping[column.name] for column in table.primary_key]
        page = first_page.where(tuple_(*table.primary_key) > tuple_(*last))
