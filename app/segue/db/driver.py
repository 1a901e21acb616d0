"""Reading straight from the driver, for the queries of a list: SQLAlchemy's work costs more than SQLite's."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection


def rows_from_driver(db: Connection, sql: str, parameters: Any) -> Any:
    """A failure is tried again through SQLAlchemy, which knows what it means."""
    driver: Any = db.connection.driver_connection
    try:
        return driver.execute(sql, parameters).fetchall()
    except db.dialect.loaded_dbapi.Error:
        return db.exec_driver_sql(sql, parameters).all()


def first_rows_from_driver(db: Connection, sql: str, parameters: Sequence[Any]) -> list[Any]:
    """The one row for each set of parameters. psycopg sends them all before it waits for an answer."""
    driver: Any = db.connection.driver_connection
    try:
        with driver.cursor() as cursor:
            cursor.executemany(sql, parameters, returning=True)
            return [result.fetchone() for result in cursor.results()]
    except db.dialect.loaded_dbapi.Error:
        return [db.exec_driver_sql(sql, each).one() for each in parameters]
