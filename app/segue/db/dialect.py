"""What differs between SQLite and PostgreSQL in connecting, locking and passing lists of values."""

import re
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import orjson
from sqlalchemy import (
    ARRAY,
    URL,
    ColumnElement,
    Connection,
    Dialect,
    Engine,
    FromClause,
    Integer,
    LargeBinary,
    Table,
    TypeDecorator,
    any_,
    bindparam,
    create_engine,
    event,
    func,
    select,
)
from sqlalchemy.exc import OperationalError

from segue.db.driver import run_sql
from segue.db.tables import Json

WRITE_WAIT_S = 30

WAL_LIMIT = 64 * 1024 * 1024
# A page that several commits change is copied from the log once. SQLite's default is after 1,000 pages.
CHECKPOINT_PAGES = 14_000
# PostgreSQL's advisory locks.
TURN, NAMES = 0x5E60E, 0x5E60F
MOMENT_MS = 50
# A writer that waits for SQLite's lock tries for it at least this often.
POLL_MS = 3

Columns = Mapping[str, Sequence[Any]]


def connect(url: URL) -> Engine:
    """An engine in autocommit: a read holds nothing open, and `begin_writing` starts each transaction."""
    # Parameters stay out of error messages, and so out of logs.
    options = {"isolation_level": "AUTOCOMMIT", "hide_parameters": True, "pool_timeout": WRITE_WAIT_S}
    # The connection that was used last has the pages in its cache.
    options["pool_use_lifo"] = True
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, connect_args={"timeout": WRITE_WAIT_S}, max_overflow=-1, **options)
        event.listen(engine, "connect", _configure_sqlite)
        return engine
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 3, "tcp_user_timeout": 10_000},
        **options,
    )
    event.listen(engine, "connect", _configure_postgresql)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.executescript(
        f"PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA journal_size_limit={WAL_LIMIT};"
        f" PRAGMA wal_autocheckpoint={CHECKPOINT_PAGES}; PRAGMA cache_size=-32768; PRAGMA secure_delete=ON"
    )


def _configure_postgresql(connection: Any, _record: object) -> None:
    # A writer that froze must not hold the write lock for ever. Compiling a query costs more than it saves.
    connection.execute(
        f"SET lock_timeout='{WRITE_WAIT_S}s'; SET idle_in_transaction_session_timeout='120s'; SET jit=off"
    )
    connection.commit()


def is_sqlite(db: Connection) -> bool:
    return db.dialect.name == "sqlite"


def begin_writing(db: Connection, *, with_turn: bool = True) -> None:
    """`segue.db.locks` explains the turn."""
    if is_sqlite(db):
        _begin_on_sqlite(db)
        return
    db.execution_options(has_turn=with_turn)
    # A listener's statements all go by key, and planning one anew takes longer than running it.
    by_key = f"SET LOCAL lock_timeout = {MOMENT_MS}; SET LOCAL plan_cache_mode = force_generic_plan"
    setup = f"SELECT pg_advisory_xact_lock({TURN})" if with_turn else by_key
    # While a table grows fast, PostgreSQL would go on scanning it as if it were still small.
    db.exec_driver_sql(f"BEGIN; SET LOCAL enable_seqscan = off; {setup}")


def _begin_on_sqlite(db: Connection) -> None:
    """SQLite's own waiting slows to ten tries a second, which would miss a job's rests between its chunks."""
    deadline = time.monotonic() + WRITE_WAIT_S
    run_sql(db, f"PRAGMA busy_timeout={POLL_MS}")
    try:
        while True:
            try:
                db.exec_driver_sql("BEGIN IMMEDIATE")
                return
            except OperationalError as error:
                is_busy = getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() > deadline:
                    raise
    finally:
        run_sql(db, f"PRAGMA busy_timeout={WRITE_WAIT_S * 1000}")


def among(db: Connection, column: ColumnElement[Any], values: Collection[Any]) -> ColumnElement[bool]:
    """`column IN values`, as one parameter, so that there may be any number of them."""
    return _among(db, column, None, values)


def among_given(db: Connection, column: ColumnElement[Any], name: str = "values") -> ColumnElement[bool]:
    """The same for a `Prepared` statement, which is given the list as this parameter."""
    return _among(db, column, name, ())


def _among(
    db: Connection, column: ColumnElement[Any], name: str | None, values: Collection[Any]
) -> ColumnElement[bool]:
    if is_sqlite(db):
        return column.in_(
            select(func.json_each(bindparam(name, list(values), type_=Json)).table_valued("value"))
        )
    return column == any_(bindparam(name, list(values), type_=_array_of(column)))


def rows_of(db: Connection, table: Table, columns: Columns) -> FromClause:
    """Lists of numbers or text as a table to join, typed like the columns of `table` with those names."""
    given = as_rows(db, columns)
    return _rows(db, table, list(columns), lambda name, kind: bindparam(None, given[name], type_=kind))


def rows_given(db: Connection, table: Table, *names: str) -> FromClause:
    """The same for a `Prepared` statement, which is given `as_rows` as its parameters."""
    return _rows(db, table, names, lambda name, kind: bindparam(name, type_=kind))


def _rows(
    db: Connection, table: Table, names: Sequence[str], bind: Callable[[str, Any], ColumnElement[Any]]
) -> FromClause:
    if not is_sqlite(db):
        return _unnest(names, (bind(f"{name}_list", _array_of(table.c[name])) for name in names))
    each = func.json_each(bind("rows", Json)).table_valued("value")
    return select(
        *(func.json_extract(each.c.value, f"$[{i}]").label(name) for i, name in enumerate(names))
    ).subquery()


def as_rows(db: Connection, columns: Columns) -> dict[str, Any]:
    if is_sqlite(db):
        return {"rows": list(zip(*columns.values(), strict=True))}
    return {f"{name}_list": list(values) for name, values in columns.items()}


class _Array(TypeDecorator[Any]):
    """psycopg spells out a list item by item. But for its brackets, most JSON is an array's text already."""

    impl = ARRAY
    cache_ok = True

    def __init__(self, item_type: Any) -> None:
        super().__init__(item_type, dimensions=1)
        self.item_type = item_type

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], Any]:
        convert = self.item_type.dialect_impl(dialect).bind_processor(dialect)
        # What PostgreSQL would read otherwise: a fraction among integers, or an escaped control character.
        unlike = re.compile(rb"\." if isinstance(self.item_type, Integer) else rb'\\[^"\\]')

        def spelled(values: Any) -> Any:
            values = list(map(convert, values)) if convert else values
            if isinstance(self.item_type, LargeBinary):
                return values
            text = orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY)
            return values if unlike.search(text) else f"{{{text[1:-1].decode()}}}"

        return spelled


def _array_of(column: ColumnElement[Any]) -> _Array:
    return _Array(column.type)


def _unnest(names: Iterable[str], arrays: Iterable[ColumnElement[Any]]) -> FromClause:
    return func.unnest(*arrays).table_valued(*names).render_derived()
