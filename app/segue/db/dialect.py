"""What differs between SQLite and PostgreSQL in connecting, locking and writing many rows."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import orjson
from sqlalchemy import (
    ARRAY,
    URL,
    ColumnElement,
    Connection,
    Engine,
    FromClause,
    Table,
    any_,
    bindparam,
    create_engine,
    event,
    func,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite

WRITE_WAIT_S = 30
WRITE_LOCK = 0x5E60E
WAL_LIMIT = 64 * 1024 * 1024

Columns = Mapping[str, Sequence[Any]]
Update = Collection[str] | Callable[[Any], Mapping[str, Any]]


def connect(url: URL) -> Engine:
    """An engine in autocommit: a read holds nothing open, and `begin_writing` starts each transaction."""
    # Parameters stay out of error messages, and so out of logs.
    options = {"isolation_level": "AUTOCOMMIT", "hide_parameters": True, "pool_timeout": WRITE_WAIT_S}
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, connect_args={"timeout": WRITE_WAIT_S}, max_overflow=-1, **options)
        event.listen(engine, "connect", _configure_sqlite)
        return engine
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 3, "tcp_user_timeout": 10_000},
        pool_use_lifo=True,
        **options,
    )
    event.listen(engine, "connect", _configure_postgresql)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.executescript(
        f"PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA journal_size_limit={WAL_LIMIT};"
        " PRAGMA cache_size=-32768; PRAGMA secure_delete=ON"
    )


def _configure_postgresql(connection: Any, _record: object) -> None:
    # A writer that froze must not hold the write lock for ever. Compiling a query costs more than it saves.
    connection.execute(
        f"SET lock_timeout='{WRITE_WAIT_S}s'; SET idle_in_transaction_session_timeout='120s'; SET jit=off"
    )
    connection.commit()


def is_sqlite(db: Connection) -> bool:
    return db.dialect.name == "sqlite"


def begin_writing(db: Connection) -> None:
    """Start a transaction as the only writer. PostgreSQL is held to SQLite's rule, so that code which
    reads and then writes is free of races and deadlocks on both."""
    if is_sqlite(db):
        db.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        # While a table grows fast, PostgreSQL would go on scanning it as if it were still small.
        db.exec_driver_sql(
            f"BEGIN; SET LOCAL enable_seqscan = off; SELECT pg_advisory_xact_lock({WRITE_LOCK})"
        )


def among(db: Connection, column: ColumnElement[Any], values: Collection[Any]) -> ColumnElement[bool]:
    """`column IN values`, as one parameter, so that there may be any number of them."""
    if is_sqlite(db):
        return column.in_(select(func.json_each(_as_json(list(values))).table_valued("value")))
    return column == any_(bindparam(None, list(values), type_=_array_of(column)))


def rows_of(db: Connection, table: Table, columns: Columns) -> FromClause:
    """Lists of numbers or text as a table to join, typed like the columns of `table` with those names."""
    if not is_sqlite(db):
        arrays = (
            bindparam(None, list(rows), type_=_array_of(table.c[name])) for name, rows in columns.items()
        )
        return _unnest(columns, arrays)
    each = func.json_each(_as_json(list(zip(*columns.values(), strict=True)))).table_valued("value")
    fields = (func.json_extract(each.c.value, f"$[{i}]").label(name) for i, name in enumerate(columns))
    return select(*fields).subquery()


def upsert(
    db: Connection,
    table: Table,
    columns: Columns,
    *,
    update: Update = (),
) -> int:
    """Insert many rows, given as one list per column, and say how many were written.

    A row that is already there is skipped, unless `update` names columns to overwrite, or maps the
    incoming row to the new values. With `update`, the input must not hold one primary key twice.
    """
    if not (size := len(next(iter(columns.values())))):
        return 0
    shape = table, tuple(columns), update if callable(update) else tuple(update)
    if not is_sqlite(db):
        arrays = {f"{name}_list": list(values) for name, values in columns.items()}
        return db.execute(_postgresql_upsert(*shape), arrays).rowcount
    # Tuples straight to the driver: SQLAlchemy's own work for each row costs more than SQLite's.
    compiled = _sqlite_upsert(*shape)
    parameters = (
        _bound(db, table, name, columns[name]) if name in columns else [compiled.binds[name].value] * size
        for name in compiled.positiontup
    )
    return db.exec_driver_sql(compiled.string, list(zip(*parameters, strict=True))).rowcount


def upsert_row(db: Connection, table: Table, row: Mapping[str, Any], *, update: Collection[str] = ()) -> int:
    return upsert(db, table, {name: [value] for name, value in row.items()}, update=update)


def _as_json(values: list[Any]) -> str:
    return orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _bound(db: Connection, table: Table, name: str, values: Sequence[Any]) -> Sequence[Any]:
    process = table.c[name].type.bind_processor(db.dialect)
    return [process(value) for value in values] if process else values


# Both are kept, as making the statement takes longer than writing a few rows.
@lru_cache(maxsize=256)
def _sqlite_upsert(table: Table, names: tuple[str, ...], update: Update) -> Any:
    insert = sqlite.insert(table).values({name: bindparam(name) for name in names})
    return _on_conflict(insert, update).compile(dialect=sqlite.dialect())


@lru_cache(maxsize=256)
def _postgresql_upsert(table: Table, names: tuple[str, ...], update: Update) -> Any:
    arrays = (bindparam(f"{name}_list", type_=_array_of(table.c[name])) for name in names)
    insert = postgresql.insert(table).from_select(names, select(_unnest(names, arrays)))
    return _on_conflict(insert, update).execution_options(preserve_rowcount=True)


def _on_conflict(insert: Any, update: Update) -> Any:
    if not update:
        return insert.on_conflict_do_nothing()
    changes = (
        update(insert.excluded) if callable(update) else {name: insert.excluded[name] for name in update}
    )
    return insert.on_conflict_do_update(index_elements=insert.table.primary_key, set_=changes)


def _array_of(column: ColumnElement[Any]) -> ARRAY[Any]:
    return ARRAY(column.type, dimensions=1)


def _unnest(names: Iterable[str], arrays: Iterable[ColumnElement[Any]]) -> FromClause:
    return func.unnest(*arrays).table_valued(*names).render_derived()
