"""Writing many rows gives the same table on both databases, whatever shortcuts their values allow."""

import threading
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import (
    URL,
    BigInteger,
    Boolean,
    Column,
    Double,
    LargeBinary,
    MetaData,
    Table,
    Text,
    delete,
    insert,
    make_url,
    select,
)
from sqlalchemy.exc import IntegrityError

from segue.db.dialect import among, begin_writing, connect
from segue.db.driver import Prepared
from segue.db.tables import Json
from segue.db.upserts import ROWS_PER_STATEMENT, upsert

things = Table(
    "things",
    MetaData(),
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Text),
    Column("size", Double),
    Column("flag", Boolean, server_default="1"),
    Column("details", Json),
    Column("blob", LargeBinary),
)
TEXT = st.sampled_from(["NULL", "", "{a,b}", "?", "%s"]) | st.text("\"\\\n\tnu{},' é\x01\u2028𝄞", max_size=6)
VALUES = {
    "blob": st.binary(max_size=3),
    "name": TEXT,
    "size": st.floats(allow_nan=False, allow_infinity=False),
    "flag": st.booleans(),
    "details": st.lists(TEXT, max_size=2),
}
ROWS = st.dictionaries(
    st.integers(0, 9),
    st.fixed_dictionaries({name: st.none() | kind for name, kind in VALUES.items()}),
    max_size=4,
)


@pytest.fixture
def db(stack, stack_env, tmp_path):
    url = stack_env(stack).get("SEGUE_DATABASE_URL")
    engine = connect(make_url(url) if url else URL.create("sqlite", database=str(tmp_path / "things.db")))
    with engine.connect() as connection:
        things.create(connection)
        yield connection
    engine.dispose()


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(ROWS, max_size=3))
def test_rows_come_back_as_they_were_last_written(db, writes):
    db.execute(delete(things))
    expected = {}
    for rows in writes:
        columns = {name: [row[name] for row in rows.values()] for name in VALUES}
        assert upsert(db, things, columns | {"key": list(rows)}, update=list(VALUES)) == len(rows)
        expected |= {key: row | {"key": key} for key, row in rows.items()}
    assert {row.key: row._asdict() for row in db.execute(select(things))} == expected
    named = {key: row["name"] for key, row in expected.items() if row["name"] is not None}
    assert set(db.scalars(select(things.c.key).where(among(db, things.c.name, named.values())))) == set(named)


def test_rows_that_are_there_are_skipped_and_not_counted(db):
    size = 2 * ROWS_PER_STATEMENT + 7
    assert upsert(db, things, {"key": [3.0, size - 1.0], "name": ["old", "old"]}) == 2
    assert upsert(db, things, {"name": list(map(str, range(size))), "key": list(range(size))}) == size - 2
    stored = dict(db.execute(select(things.c.key, things.c.name)).all())
    assert stored == {key: "old" if key in (3, size - 1) else str(key) for key in range(size)}


def test_a_prepared_statement_fails_as_any_other_and_without_its_values(db):
    add = Prepared(lambda _: insert(things).values(key=1, name="a secret"))
    assert add.count(db) == 1
    with pytest.raises(IntegrityError) as refused:
        add(db)
    assert "secret" not in str(refused.value)


def test_a_writer_waits_for_the_one_before_it(db):
    def write_late():
        with db.engine.connect() as other:
            begin_writing(other)
            seen.extend(other.scalars(select(things.c.key)))
            other.commit()

    seen, waiting = [], threading.Thread(target=write_late)
    begin_writing(db)
    waiting.start()
    time.sleep(0.2)
    upsert(db, things, {"key": [1]})
    db.commit()
    waiting.join()
    assert seen == [1]
