"""Replacing one source's play counts, many pairs at a time."""

import polars as pl
from sqlalchemy import ColumnElement, Connection, Select, Table, case, func, select

from app.db.dialect import among, upsert
from app.db.tables import counts, plays
from app.listeners.service import touch_users

PAIR = ["user_key", "song_key"]


def replace_counts(db: Connection, new: pl.DataFrame, source: str | None) -> int:
    """Set the `plays` of distinct, sorted pairs, and say how many went down. Equal ones are left alone."""
    totals = select(*plays.c["user_key", "song_key", "imported"]).where(*_around(db, plays, new))
    own = case((counts.c.source == (source or ""), counts.c.plays), else_=0)
    named = select(
        *counts.c["user_key", "song_key"], func.sum(counts.c.plays).label("named"), func.sum(own).label("own")
    )
    named = named.where(*_around(db, counts, new)).group_by(*counts.c["user_key", "song_key"])
    for query in (totals, named):
        new = new.join(_frame(db, query), on=PAIR, how="left", maintain_order="left")
    before = pl.col("own") if source else pl.col("imported") - pl.col("named")
    changed = new.fill_null(0).with_columns(rise=pl.col("plays") - before).filter(pl.col("rise") != 0)
    raised = changed.select(*PAIR, imported=pl.col("imported") + pl.col("rise"))
    upsert(db, plays, raised.to_dict(as_series=False), update=["imported"])
    if source:
        own_counts = changed.select(*PAIR, "plays", source=pl.lit(source))
        upsert(db, counts, own_counts.to_dict(as_series=False), update=["plays"])
    touch_users(db, changed["user_key"].unique().to_list())
    return int((changed["rise"] < 0).sum())


def _around(db: Connection, table: Table, pairs: pl.DataFrame) -> list[ColumnElement[bool]]:
    """A few ranges of the primary key, which are read far faster than each pair looked up alone."""
    return [
        among(db, table.c.user_key, pairs["user_key"].unique().to_list()),
        table.c.song_key.between(pairs["song_key"].min(), pairs["song_key"].max()),
    ]


def _frame(db: Connection, query: Select[*tuple[int, ...]]) -> pl.DataFrame:
    result = db.execute(query)
    names = list(result.keys())
    columns = list(zip(*result.all(), strict=True)) or [()] * len(names)
    return pl.DataFrame(
        {name: pl.Series(values).cast(pl.Int64) for name, values in zip(names, columns, strict=True)}
    )
