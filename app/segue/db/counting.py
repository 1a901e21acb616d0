from typing import Any

from sqlalchemy import Connection, Select, Table, func, select


def count(db: Connection, rows: Table | Select[*tuple[Any, ...]]) -> int:
    source = rows if isinstance(rows, Table) else rows.subquery()
    return db.execute(select(func.count()).select_from(source)).scalar_one()
