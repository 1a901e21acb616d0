"""Moving many rows of whole numbers in and out of the database, without a Python object for each row."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, Table, Text, cast, func, select

from segue.db.dialect import is_sqlite
from segue.db.upserts import upsert

Integers = NDArray[np.int64]


def announce_growth(db: Connection, table: Table) -> None:
    """Other connections keep the plans that they made for a small table until it is analysed again."""
    if not is_sqlite(db):
        db.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {table.name}")


def read_integers(db: Connection, query: Select[*tuple[Any, ...]]) -> list[Integers]:
    """An array for each column, none of which may hold a null."""
    joined = (func.aggregate_strings(cast(column, Text), ",") for column in query.subquery().c)
    return [np.fromstring(text or "", np.int64, sep=",") for text in db.execute(select(*joined)).one()]


def insert_integers(db: Connection, table: Table, columns: Mapping[str, Integers]) -> None:
    """Rows that are known to be new, which PostgreSQL copies in far faster than it inserts them."""
    if is_sqlite(db):
        upsert(db, table, {name: values.tolist() for name, values in columns.items()})
    else:
        import polars as pl  # Slow to import, and servers only read.

        text = io.BytesIO()
        pl.DataFrame(dict(columns)).write_csv(text, separator="\t", include_header=False)
        cursor: Any = db.connection.cursor()
        with cursor, cursor.copy(f"COPY {table.name} ({', '.join(columns)}) FROM STDIN") as copy:
            copy.write(text.getbuffer())
