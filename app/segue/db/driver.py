"""Statements that go straight to the driver: SQLAlchemy's work on a small one costs more than SQLite's."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

from sqlalchemy import ClauseElement, Connection
from sqlalchemy.exc import DBAPIError


class Prepared:
    """Decorates a function that builds a statement, which is then compiled once for each kind of database.

    Call it with the statement's parameters. Its rows are plain tuples, as the driver gives them.
    """

    def __init__(self, build: Callable[[Connection], ClauseElement]) -> None:
        self.build = build
        self._compiled: dict[str, _Compiled] = {}

    def __call__(self, db: Connection, **values: Any) -> list[Any]:
        cursor = (compiled := self._for(db)).run(db, values)
        try:
            rows: list[Any] = cursor.fetchall() if compiled.has_rows else []
        except db.dialect.loaded_dbapi.Error as error:
            _fail(db, compiled.sql, error)
        return rows

    def count(self, db: Connection, **values: Any) -> int:
        """Run it, and say how many rows it wrote."""
        return int(self._for(db).run(db, values).rowcount)

    def first_rows(self, db: Connection, values: Sequence[Mapping[str, Any]]) -> list[Any]:
        """The one row for each set of parameters. psycopg sends them all before it waits for an answer."""
        compiled, driver = self._for(db), _driver(db)
        try:
            with driver.cursor() as cursor:
                cursor.executemany(compiled.sql, list(map(compiled.bound, values)), returning=True)
                return [result.fetchone() for result in cursor.results()]
        except db.dialect.loaded_dbapi.Error as error:
            _fail(db, compiled.sql, error)

    def _for(self, db: Connection) -> "_Compiled":
        if not (compiled := self._compiled.get(db.dialect.name)):
            compiled = self._compiled[db.dialect.name] = _Compiled(db, self.build(db))
        return compiled


class _Compiled:
    def __init__(self, db: Connection, statement: Any) -> None:
        compiled = statement.compile(dialect=db.dialect)
        self.sql: str = compiled.string
        self.has_rows = bool(statement.exported_columns)
        self._places: list[str] | None = compiled.positiontup
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self._defaults = {name: bind for name, bind in binds.items() if not bind.required}
        self._converters = {
            name: convert
            for name, bind in binds.items()
            if (convert := bind.type.dialect_impl(db.dialect).bind_processor(db.dialect))
        }

    def bound(self, values: Mapping[str, Any]) -> Any:
        bound = {name: bind.effective_value for name, bind in self._defaults.items()} | dict(values)
        for name, convert in self._converters.items():
            bound[name] = convert(bound[name])
        return [bound[name] for name in self._places] if self._places is not None else bound

    def run(self, db: Connection, values: Mapping[str, Any]) -> Any:
        return run_sql(db, self.sql, self.bound(values))


def run_sql(db: Connection, sql: str, parameters: Any = ()) -> Any:
    """The driver's cursor."""
    try:
        return _driver(db).execute(sql, parameters)
    except db.dialect.loaded_dbapi.Error as error:
        _fail(db, sql, error)


def _driver(db: Connection) -> Any:
    return db.connection.driver_connection


def _fail(db: Connection, sql: str, error: Any) -> NoReturn:
    """As SQLAlchemy would."""
    if db.dialect.is_disconnect(error, db.connection, None):
        db.exec_driver_sql("SELECT 1")  # it fails too, and the pool drops its other dead connections
    raise DBAPIError.instance(sql, None, error, db.dialect.loaded_dbapi.Error, dialect=db.dialect) from error
