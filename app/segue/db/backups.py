"""The two things that a backup needs and the databases do differently."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Table, text

from segue.db.dialect import is_sqlite
from segue.db.transactions import reading


@contextmanager
def reading_one_moment() -> Iterator[Connection]:
    """Every statement sees the database as the first one did. Writers are not held up."""
    with reading() as db:
        db.exec_driver_sql("BEGIN" if is_sqlite(db) else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield db
        finally:
            db.exec_driver_sql("ROLLBACK")


def reserve_keys(db: Connection, table: Table, highest: int) -> None:
    """From now on the database numbers new rows above `highest`."""
    values = {"name": table.name, "highest": highest}
    if is_sqlite(db):
        raised = db.execute(
            text("UPDATE sqlite_sequence SET seq = max(seq, :highest) WHERE name = :name"), values
        )
        if not raised.rowcount:
            db.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :highest)"), values)
    else:
        [key] = table.primary_key
        sequence = "pg_get_serial_sequence(:name, :key)"
        raise_it = f"SELECT setval({sequence}, greatest(nextval({sequence}), :highest))"
        db.execute(text(raise_it), values | {"key": key.name})
