"""What differs between SQLite and PostgreSQL in connecting, locking and writing many rows."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache, wraps
from typing import Any, TypeVar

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

from segue.db.tables import Json

WRITE_WAIT_S = 30

WAL_LIMIT = 64 * 1024 * 1024
# PostgreSQL's advisory locks.
TURN, NAMES = 0x5E60E, 0x5E60F
MOMENT_MS = 50

Statement = TypeVar("Statement")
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


def begin_writing(db: Connection, *, with_turn: bool = True) -> None:
    """`segue.db.locks` explains the turn."""
    if is_sqlite(db):
        db.exec_driver_sql("BEGIN IMMEDIATE")
        return
    db.execution_options(has_turn=with_turn)
    lock = f"SELECT pg_advisory_xact_lock({TURN})" if with_turn else f"SET LOCAL lock_timeout = {MOMENT_MS}"
    # While a table grows fast, PostgreSQL would go on scanning it as if it were still small.
    db.exec_driver_sql(f"BEGIN; SET LOCAL enable_seqscan = off; {lock}")


def prepared(build: Callable[[Connection], Statement]) -> Callable[[Connection], Statement]:
    """Build a statement once for each kind of database, as that takes longer than running a small one."""
    built: dict[str, Statement] = {}

    @wraps(build)
    def statement(db: Connection) -> Statement:
        if db.dialect.name not in built:
            built[db.dialect.name] = build(db)
        return built[db.dialect.name]

    return statement


def among(db: Connection, column: ColumnElement[Any], values: Collection[Any]) -> ColumnElement[bool]:
    """`column IN values`, as one parameter, so that there may be any number of them."""
    return _among(db, column, None, values)


def among_given(db: Connection, column: ColumnElement[Any], name: str = "values") -> ColumnElement[bool]:
    """The same for a `prepared` statement, which is given the list as this parameter."""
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
    """The same for a `prepared` statement, which is given `as_rows` as its parameters."""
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
        return db.execute(_postgresql_upsert(*shape), as_rows(db, columns)).rowcount
    # Tuples straight to the driver: SQLAlchemy's own work for each row costs more than SQLite's.
    compiled = _sqlite_upsert(*shape)
    parameters = (
        _bound(db, table, name, columns[name]) if name in columns else [compiled.binds[name].value] * size
        for name in compiled.positiontup
    )
    return db.exec_driver_sql(compiled.string, list(zip(*parameters, strict=True))).rowcount


def upsert_row(db: Connection, table: Table, row: Mapping[str, Any], *, update: Collection[str] = ()) -> int:
    return upsert(db, table, {name: [value] for name, value in row.items()}, update=update)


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
