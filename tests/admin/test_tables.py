from segue.admin.tables import TABLES
from segue.db.tables import metadata
from segue.server.routers import ROUTERS  # noqa: F401  Declares every table that the service uses.
from segue.server.wiring import JOBS
from segue_workers.handlers import handler_of


def test_every_table_is_listed_and_says_what_becomes_of_it():
    assert sorted(table.name for table in TABLES) == sorted(metadata.tables)
    for table in TABLES:
        assert table.info.keys() == {"in_backup", "personal"}, table.name
        assert table.info["personal"] == ("user_key" in table.c), table.name


def test_every_kind_of_job_has_a_name_of_its_own_and_a_handler():
    assert len({kind.name for kind in JOBS}) == len(set(JOBS))
    assert all(callable(handler_of(kind)) for kind in JOBS)
