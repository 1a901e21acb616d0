"""Reading straight from the driver, for the queries of a list: SQLAlchemy's work costs more than SQLite's."""

from typing import Any

from sqlalchemy import Connection


def rows_from_driver(db: Connection, sql: str, parameters: Any) -> Any:
    """A failure is tried again through SQLAlchemy, which knows what it means."""
    driver: Any = db.connection.driver_connection
    try:
        return driver.execute(sql, parameters).fetchall()
    except db.dialect.loaded_dbapi.Error:
        return db.exec_driver_sql(sql, parameters).all()
