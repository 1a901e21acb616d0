"""Writing many rows at once, each database in its quickest way."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from more_itertools import sliced
from sqlalchemy import Connection, Table, literal_column, null, select
from sqlalchemy.dialects import postgresql, sqlite

from segue.db.dialect import Columns, as_rows, is_sqlite, rows_given
from segue.db.driver import Prepared, run_sql

# SQLite takes half as long over each row when one statement has many.
ROWS_PER_STATEMENT = 50

Update = Collection[str] | Callable[[Any], Mapping[str, Any]]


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
    # Most of a song's or a listen's columns are empty in every row, and a null is slow to pass.
    empty = tuple(
        name for name, values in columns.items() if values[0] is None and values.count(None) == size
    )
    given = {name: values for name, values in columns.items() if name not in empty}
    shape = table, tuple(given), empty, update if callable(update) else tuple(update)
    if not is_sqlite(db):
        return _postgresql_upsert(*shape).count(db, **as_rows(db, given))
    names, statements = _sqlite_upsert(*shape)
    rows = list(zip(*(_bound(db, table, name, given[name]) for name in names), strict=True))
    whole = size - size % ROWS_PER_STATEMENT
    groups = (*sliced(rows[:whole], ROWS_PER_STATEMENT), *sliced(rows[whole:], 1))
    return sum(run_sql(db, statements[len(group)], list(chain(*group))).rowcount for group in groups)


def upsert_row(db: Connection, table: Table, row: Mapping[str, Any], *, update: Collection[str] = ()) -> int:
    return upsert(db, table, {name: [value] for name, value in row.items()}, update=update)


def _bound(db: Connection, table: Table, name: str, values: Sequence[Any]) -> Sequence[Any]:
    process = table.c[name].type.bind_processor(db.dialect)
    return list(map(process, values)) if process else values


# Both are kept, as making the statement takes longer than writing a few rows.
@lru_cache(maxsize=256)
def _sqlite_upsert(
    table: Table, names: tuple[str, ...], empty: tuple[str, ...], update: Update
) -> tuple[list[str], dict[int, str]]:
    """The order of a row's values, and the statement for one row and for many."""
    row: dict[str, Any] = dict.fromkeys(names, literal_column("?")) | dict.fromkeys(empty, null())
    insert = _on_conflict(sqlite.insert(table).values(row).inline(), update)
    one = str(insert.compile(dialect=sqlite.dialect(), compile_kwargs={"literal_binds": True}))
    many = re.sub(
        r"(?<=VALUES )\(.*?\)", lambda found: ", ".join([found[0]] * ROWS_PER_STATEMENT), one, count=1
    )
    return [column.name for column in table.c if column.name in names], {1: one, ROWS_PER_STATEMENT: many}


@lru_cache(maxsize=256)
def _postgresql_upsert(
    table: Table, names: tuple[str, ...], empty: tuple[str, ...], update: Update
) -> Prepared:
    def build(db: Connection) -> Any:
        rows = select(rows_given(db, table, *names), *(null().label(name) for name in empty))
        return _on_conflict(postgresql.insert(table).from_select((*names, *empty), rows), update)

    return Prepared(build)


def _on_conflict(insert: Any, update: Update) -> Any:
    if not update:
        return insert.on_conflict_do_nothing()
    changes = (
        update(insert.excluded) if callable(update) else {name: insert.excluded[name] for name in update}
    )
    return insert.on_conflict_do_update(index_elements=insert.table.primary_key, set_=changes)
