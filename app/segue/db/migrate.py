"""Bringing the database up to this version's schema."""

from importlib.resources import files

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from segue.core.errors import Conflict
from segue.db.transactions import writing


def migrate() -> None:
    """All or nothing, and under the write lock, so that many machines may start at once."""
    config = _alembic_config()
    with writing(despite_hold=True) as db:
        if not is_current(db):
            config.attributes["connection"] = db
            command.upgrade(config, "head")


def is_current(db: Connection) -> bool:
    scripts = ScriptDirectory.from_config(_alembic_config())
    version = MigrationContext.configure(db).get_current_revision()
    if version and version not in {script.revision for script in scripts.walk_revisions()}:
        raise Conflict(
            f"This database was written by a newer version of Segue (schema {version}). "
            "Upgrade Segue, or restore a backup made by this version."
        )
    return version == scripts.get_current_head()


def _alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(files("segue_migrations")).replace("%", "%%"))
    return config
